#include "table/group_mapper.hpp"

#include "types/dictionary_column.hpp"

namespace faro {
namespace {

using detail::CombiningTable;
using detail::KeyBatch;

/// For dictionaries, in each of which only the last value is null.
bool are_strings_equal(const Column& a, const Column& b) {
  return a.size == b.size && std::equal(a.offsets, a.offsets + a.size + 1, b.offsets) &&
         std::equal(a.values, a.values + a.offsets[a.size], b.values);
}

/// Combines the rows of a map task in a hash table, and writes each key's states to the shuffle.
class StateTable {
 public:
  StateTable(const RecordPlan& plan, Sink& sink, std::size_t memory)
      : keys_(plan.keys), dictionary_type_(plan.dictionary_type), sink_(sink) {
    for (const AggregateCall& call : plan.calls) {
      slots_.push_back({call.function.make_aggregate(), call.argument, payload_size_});
      payload_size_ += (slots_.back().aggregate->get_state_size() + 7) / 8 * 8;
    }
    table_ = CombiningTable::make({memory, std::nullopt, payload_size_});
  }

  void add_batch(const RecordBatch& batch) {
    StateRows states{batch.row_count, key_batch_.payloads.data()};
    if (dictionary_type_ && is_dictionary_column(batch.columns[0], *dictionary_type_)) {
      find_dictionary_states(batch.columns[0]);
      states.payloads = dictionary_payloads_.data();
      states.payload_indices = batch.columns[0].get_values<std::uint8_t>().data();
    } else if (bypass_count_ > 0) {
      return bypass_table(batch);
    } else {
      find_states(batch);
    }
    update_states(states, batch);
    std::size_t heap_bytes = 0;
    for (const Slot& slot : slots_) heap_bytes += slot.aggregate->get_heap_bytes();
    if (table_->is_full(heap_bytes)) drain();
  }

  void drain() {
    dictionary_payloads_.fill(nullptr);
    bypass_count_ = table_->drain(
        [&](std::string_view key, const char* payload) { write_states(key, payload); });
    clear_heaps();
  }

 private:
  struct Slot {
    std::unique_ptr<Aggregate> aggregate;
    std::optional<std::size_t> argument;
    std::size_t offset;
  };

  /// Sets `key_batch_.payloads` for each row.
  void find_states(const RecordBatch& batch) {
    dictionary_payloads_.fill(nullptr);  // A lookup may move any payload.
    keys_.encode_batch(batch, key_batch_);
    const std::size_t previous_size = table_->size();
    table_->find_or_insert_batch(key_batch_);
    for (std::size_t row = 0; table_->size() != previous_size && row < batch.row_count; ++row) {
      if (key_batch_.is_new[row]) std::memset(key_batch_.payloads[row], 0, payload_size_);
    }
  }

  /// Sets `dictionary_payloads_` for each entry that occurs. Lookups are needed only if the
  /// dictionary changes, or another of its entries occurs.
  void find_dictionary_states(const Column& column) {
    bypass_count_ = 0;  // Later rows must not be written before these.
    const Column& dictionary = column.children[0];
    if (!are_strings_equal(dictionary, dictionary_.get_column())) {
      dictionary_.truncate(0);
      dictionary_.append_column(dictionary);
      dictionary_payloads_.fill(nullptr);
    }
    const auto is_new = [&](std::uint32_t index) {
      return dictionary_payloads_[index] == nullptr &&
             std::memchr(column.values, static_cast<int>(index), column.size) != nullptr;
    };
    std::uint32_t first_new_index = 0;
    while (first_new_index < dictionary.size && !is_new(first_new_index)) ++first_new_index;
    if (first_new_index == dictionary.size) return;

    std::vector<std::uint32_t> used_indices;
    for (std::uint32_t index = 0; index < dictionary.size; ++index) {
      if (dictionary_payloads_[index] != nullptr || is_new(index)) used_indices.push_back(index);
    }
    ColumnBuilder used_keys(dictionary_.get_type());
    used_keys.append_rows(dictionary, used_indices);
    find_states({used_keys.size(), {used_keys.get_column()}});
    for (std::size_t i = 0; i < used_indices.size(); ++i)
      dictionary_payloads_[used_indices[i]] = key_batch_.payloads[i];
  }

  void update_states(StateRows states, const RecordBatch& batch) {
    const Column no_argument;
    for (const Slot& slot : slots_) {
      states.offset = slot.offset;
      slot.aggregate->update(states, slot.argument ? batch.columns[*slot.argument] : no_argument);
    }
  }

  /// Gives each row its own states.
  void bypass_table(const RecordBatch& batch) {
    keys_.encode_batch(batch, key_batch_);
    bypass_payloads_.clear();
    char* const payloads = bypass_payloads_.extend(batch.row_count * payload_size_);
    std::memset(payloads, 0, bypass_payloads_.size());
    for (std::size_t row = 0; row < batch.row_count; ++row)
      key_batch_.payloads[row] = payloads + row * payload_size_;
    update_states({batch.row_count, key_batch_.payloads.data()}, batch);
    for (std::size_t row = 0; row < batch.row_count; ++row)
      write_states(key_batch_.get_key(row), key_batch_.payloads[row]);
    clear_heaps();
    bypass_count_ -= std::min<std::uint64_t>(bypass_count_, batch.row_count);
  }

  void write_states(std::string_view key, const char* payload) {
    detail::write_entry(
        sink_, [&](Buffer& out) { append_padded(out, key); },
        [&](Buffer& out) {
          for (const Slot& slot : slots_) slot.aggregate->write_state(payload + slot.offset, out);
        });
  }

  void clear_heaps() {
    for (const Slot& slot : slots_) slot.aggregate->clear_heap();
  }

  KeyCodec keys_;
  std::optional<ColumnType> dictionary_type_;
  Sink& sink_;
  std::vector<Slot> slots_;
  std::size_t payload_size_ = 0;
  std::unique_ptr<CombiningTable> table_;
  KeyBatch key_batch_;
  ColumnBuilder dictionary_{{TypeId::bytes}};  // That of the last dictionary column.
  std::array<char*, max_dictionary_size> dictionary_payloads_{};  // Null if unknown.
  std::uint64_t bypass_count_ = 0;
  Buffer bypass_payloads_;
};

}  // namespace

void map_group_states(Task& task, const TableInput& input, const std::vector<RecordPlan>& plans) {
  std::vector<StateTable> tables;
  tables.reserve(plans.size());
  for (const RecordPlan& plan : plans)
    tables.emplace_back(plan, task.get_output(), task.combine_memory_bytes / plans.size());
  input.read(task, [&](const RecordBatch& batch) {
    for (StateTable& table : tables) table.add_batch(batch);
    task.metrics.output_records += batch.row_count * tables.size();
  });
  for (StateTable& table : tables) table.drain();
}

}  // namespace faro
