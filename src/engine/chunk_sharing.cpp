#include "engine/chunk_sharing.hpp"

#include "util/check.hpp"

namespace faro {
namespace {

/// Limits the messages per rank when there are many streams.
constexpr std::size_t max_peer_count = 16;

/// Follows the blocks of a chunk.
struct ChunkTrailer {
  TaskId id;
  std::size_t group_index;
  InputRange range;
  std::optional<std::uint64_t> first_record_offset;
  std::optional<std::uint64_t> stream_size;
};

template <class T>
std::string_view view_bytes(const T& object) {
  static_assert(std::is_trivially_copyable_v<T>);
  return {reinterpret_cast<const char*>(&object), sizeof object};
}

}  // namespace

ChunkSharing::ChunkSharing(Communicator& communicator, BlockStore& store, const MapPlan& plan,
                           TaskScheduler& scheduler)
    : communicator_(communicator), store_(store), plan_(plan), scheduler_(scheduler) {
  std::set<int> ranks;
  for (const MapPlan::Group& group : plan.groups) {
    if (!group.is_stream || !group.is_pinned) continue;
    is_used_ = true;
    if (group.rank == communicator.rank()) ++unfinished_stream_count_;
    if (group.rank != communicator.rank()) ranks.insert(group.rank);
  }
  if (ranks.empty()) return;
  // Ranks start at different positions in the list, so that their requests are spread evenly.
  decoding_ranks_.assign(ranks.begin(), ranks.end());
  std::rotate(decoding_ranks_.begin(),
              decoding_ranks_.begin() + communicator.rank() % std::ssize(decoding_ranks_),
              decoding_ranks_.end());
  decoding_ranks_.resize(std::min(decoding_ranks_.size(), max_peer_count));
}

void ChunkSharing::send(int destination, MapMessage kind, std::string_view header,
                        std::string_view body) {
  communicator_.send_on_channel(destination, std::string(view_bytes(kind)).append(header), body);
}

void ChunkSharing::serve_requests(StreamChunker* chunker) {
  for (send_pending_blocks(); !requesting_ranks_.empty() && transfers_.empty();
       send_pending_blocks()) {
    if (unfinished_stream_count_ == 0) {
      send(requesting_ranks_.front(), MapMessage::no_more_chunks);
    } else if (chunker != nullptr && chunker->is_shared() && !chunker->is_finished()) {
      transfers_.push_back({requesting_ranks_.front(), chunker->read_chunk()});
      // The receiver loads a checkpointed chunk, and does not read it.
      if (plan_.is_checkpointed(transfers_.back().chunk.id)) transfers_.back().chunk.blocks.clear();
      scheduler_.add_grant();
    } else {
      return;
    }
    requesting_ranks_.pop_front();
  }
}

void ChunkSharing::send_pending_blocks() {
  while (!transfers_.empty() && communicator_.has_channel_capacity()) {
    auto& [destination, chunk] = transfers_.front();
    if (chunk.blocks.empty()) {
      const ChunkTrailer trailer{chunk.id, chunk.group_index, chunk.ranges.front(),
                                 chunk.first_record_offset, chunk.stream_size};
      send(destination, MapMessage::chunk_end, view_bytes(trailer));
      transfers_.pop_front();
    } else {
      const auto block = chunk.blocks.extract(chunk.blocks.begin());
      send(destination, MapMessage::chunk_block, view_bytes(block.key()),
           block.mapped()->read(read_buffer_));
    }
  }
}

void ChunkSharing::request_chunk() {
  if (is_request_pending_ || received_chunk_ || decoding_ranks_.empty()) return;
  is_request_pending_ = true;
  send(decoding_ranks_.front(), MapMessage::chunk_request);
}

void ChunkSharing::receive(int source, MapMessage kind, std::string_view body) {
  if (kind == MapMessage::chunk_request) return requesting_ranks_.push_back(source);
  FARO_CHECK(is_request_pending_ && source == decoding_ranks_.front());
  if (kind == MapMessage::chunk_block) {
    Blocks stored;
    store_.append(stored, body.substr(sizeof(std::uint64_t)));
    received_blocks_[load<std::uint64_t>(body.data())] = std::move(stored.front());
    return;
  }
  is_request_pending_ = false;
  if (kind == MapMessage::no_more_chunks) return decoding_ranks_.pop_front();
  const auto trailer = load<ChunkTrailer>(body.data());
  received_chunk_ = {trailer.id,
                     trailer.id + 1,
                     trailer.group_index,
                     {trailer.range},
                     trailer.first_record_offset,
                     trailer.stream_size,
                     std::exchange(received_blocks_, {})};
  scheduler_.accept_grant(source);
}

}  // namespace faro
