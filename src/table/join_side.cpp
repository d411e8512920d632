#include "table/join_side.hpp"

#include "combine/key_hash.hpp"

namespace faro {
namespace {

void map_join_batch(const JoinSide& side, const KeyCodec& keys, const KeyFilter* filter,
                    const RecordBatch& batch, Sink& sink) {
  const bool may_have_null = keys.may_have_null();
  for (std::size_t row = 0; row < batch.row_count; ++row) {
    const bool has_null = may_have_null && keys.has_null(row);
    if (has_null && !side.keeps_unmatched) continue;
    Buffer& out = sink.bytes;
    const std::size_t entry_start = out.size();
    EntryBuilder entry(out);
    const std::size_t key_start = out.size();
    keys.encode(out, row);
    if (filter != nullptr && !filter->may_contain(out.view().substr(key_start))) {
      out.truncate(entry_start);
      continue;
    }
    out.push_back(static_cast<char>(has_null ? side.null_role : side.role));
    entry.end_key();
    for (const RowCodec& fragment : side.fragments)
      fragment.encode_length_prefixed(out, batch, row);
    entry.finish();
    sink.end_record();
  }
}

void map_join_input(const JoinSide& side, Task& task) {
  Sink& sink = task.get_output();
  KeyCodec keys = side.keys;
  // A filter that drops few rows costs more than it saves, so it is then tried only at intervals.
  constexpr int retry_interval = 16;
  int unfiltered_batch_count = 0;
  side.input.read(task, [&](const RecordBatch& batch) {
    const bool is_filtered = side.other_keys && --unfiltered_batch_count < 0;
    const std::uint64_t initial_count = sink.record_count;
    keys.set_batch(batch);
    map_join_batch(side, keys, is_filtered ? &*side.other_keys : nullptr, batch, sink);
    if (is_filtered)
      unfiltered_batch_count =
          sink.record_count - initial_count > batch.row_count / 8 * 7 ? retry_interval : 0;
  });
  task.metrics.output_records = sink.record_count;
}

}  // namespace

std::size_t KeyFilter::get_bit_index(std::string_view key) const {
  return hash_padded_key(key) >> std::countl_zero(bits_.size() - 1);
}

void JoinSide::add_to_stage(detail::Stage& stage) const {
  if (!sorted)
    return stage.inputs.push_back(
        {input.source, [this](Task& task) { map_join_input(*this, task); }});
  const auto copy_splits = [this](Task& task) {
    task.for_each_split([&](detail::InputSplit& split) {
      task.metrics.input_records += copy_rows(*static_cast<detail::BlockSplit&>(split).blocks,
                                              task.get_output(), [](std::string_view /*key*/) {});
    });
    task.metrics.output_records = task.metrics.input_records;
  };
  stage.inputs.push_back({make_dataset_source(sorted), copy_splits});
}

}  // namespace faro
