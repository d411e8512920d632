#pragma once

#include <set>

#include "engine/stream_chunker.hpp"
#include "engine/task_scheduler.hpp"

namespace faro {

/// The first byte of each message on the channel of the map phase.
enum class MapMessage : char { scheduler, chunk_request, no_more_chunks, chunk_block, chunk_end };

/// Passes chunks from the ranks that decode streams to ranks that have no work of their own.
class ChunkSharing {
 public:
  /// All references must outlive this.
  ChunkSharing(Communicator& communicator, BlockStore& store, const MapPlan& plan,
               TaskScheduler& scheduler);

  /// Whether any rank shares a stream.
  bool is_used() const { return is_used_; }

  /// On the decoding side: answers requests, and sends as much as the channel accepts. `chunker` is
  /// the stream that this rank is decoding, or null.
  void serve_requests(StreamChunker* chunker);
  void finish_shared_stream() { --unfinished_stream_count_; }

  /// Asks a decoding rank for a chunk, unless a request is pending or no such rank remains.
  void request_chunk();
  bool is_request_pending() const { return is_request_pending_; }
  std::optional<MapTask> take_received_chunk() { return std::exchange(received_chunk_, {}); }

  void receive(int source, MapMessage kind, std::string_view body);

 private:
  struct Transfer {
    int destination;
    MapTask chunk;
  };

  void send(int destination, MapMessage kind, std::string_view header = {},
            std::string_view body = {});
  void send_pending_blocks();

  Communicator& communicator_;
  BlockStore& store_;
  const MapPlan& plan_;
  TaskScheduler& scheduler_;
  bool is_used_ = false;

  std::size_t unfinished_stream_count_ = 0;
  std::deque<int> requesting_ranks_;
  std::deque<Transfer> transfers_;
  Buffer read_buffer_;

  std::deque<int> decoding_ranks_;  // Those that this rank may still ask.
  bool is_request_pending_ = false;
  DecodedBlocks received_blocks_;
  std::optional<MapTask> received_chunk_;
};

}  // namespace faro
