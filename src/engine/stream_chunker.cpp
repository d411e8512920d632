#include "engine/stream_chunker.hpp"

#include "util/check.hpp"

namespace faro {
namespace {

/// A reader finishes its last record after the end of its split. One that reads more than this, and
/// more than a sixteenth of a chunk, makes its rank decode the stream too.
constexpr std::uint64_t min_lookahead_bytes = 128 << 10;

}  // namespace

StreamChunker::StreamChunker(Communicator& communicator, BlockStore& store, const MapPlan& plan,
                             std::size_t group_index, const detail::Source& source,
                             InputOptions options)
    : communicator_(communicator),
      group_index_(group_index),
      group_(plan.groups[group_index]),
      item_(plan.inputs[group_.input_index].listing.items[group_.ranges.front().item_index]),
      chunk_size_(plan.inputs[group_.input_index].chunk_size),
      source_(source),
      options_(std::move(options)),
      file_(item_, options_.encoding, store,
            [&communicator](std::uint64_t size) { communicator.advance(size); }),
      next_id_(make_task_id(group_.first_task)) {}

void StreamChunker::decode_until(std::uint64_t offset) {
  std::uint64_t decoded_size = 0;
  if (!file_.blocks.empty())
    decoded_size = file_.blocks.rbegin()->first + file_.blocks.rbegin()->second->size();
  const std::unique_ptr<ByteSource> source = file_.open(decoded_size);
  const std::size_t block_size = file_.get_block_size();
  char* const block = read_buffer_.reserve_tail(block_size);
  while (decoded_size < offset && !file_.stream_size) {
    const std::size_t size = source->fill(block, block_size);
    file_.add_bytes(decoded_size, {block, size}, block_size);
    decoded_size += size;
    if (size < block_size) file_.stream_size = decoded_size;
  }
}

MapTask StreamChunker::read_chunk() {
  FARO_CHECK(!is_finished());
  InputRange range{group_.ranges.front().item_index, next_begin_, next_begin_ + chunk_size_};
  MapTask chunk{.id = next_id_,
                .end_id = next_id_ + 1,
                .group_index = group_index_,
                .first_record_offset = next_record_offset_};
  const std::uint64_t lookahead_bytes = std::max(min_lookahead_bytes, chunk_size_ / 16);
  decode_until(range.end + lookahead_bytes);
  if (file_.stream_size && *file_.stream_size <= range.end) {
    range.end = Split::end_of_item;
  } else {
    const std::unique_ptr<detail::InputSplit> split = source_.open_split(item_, range, *this);
    split->first_record_offset = next_record_offset_;
    next_record_offset_ = source_.find_next_record(*split);
    if (next_record_offset_) decode_until(*next_record_offset_ + lookahead_bytes);
  }
  chunk.ranges = {range};
  chunk.stream_size = file_.stream_size;
  chunk.blocks = file_.blocks;

  next_begin_ = range.end;
  ++next_id_;
  file_.erase_blocks(0, range.end - std::min(range.end, lookbehind_bytes));
  return chunk;
}

}  // namespace faro
