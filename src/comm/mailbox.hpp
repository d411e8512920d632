#pragma once

#include <mpi.h>

#include <deque>
#include <functional>
#include <vector>

#include "util/detail_names.hpp"

namespace faro {

/// Non-blocking point-to-point messages of any size, delivered in order for each pair of ranks.
/// Receivers do not need the message count: see `close`.
class Mailbox {
 public:
  using Receive = std::function<void(int source, std::string_view message)>;

  /// At most `window_bytes`, or else one message, are in flight in each direction.
  Mailbox(MPI_Comm communicator, int tag, std::size_t window_bytes)
      : communicator_(communicator), tag_(tag), window_bytes_(window_bytes) {}

  bool has_capacity() const { return send_queue_.has_capacity(window_bytes_); }
  /// Sends a copy of `header` and `body` as one message.
  void send(int destination, std::string_view header, std::string_view body = {});

  /// Advances pending transfers and passes completed messages to `receive`. Returns whether any
  /// advanced. It accepts at most one new message, so a rank that polls once per send receives at
  /// the rate at which it frees memory, and a slow rank builds no unbounded backlog.
  bool poll(const Receive& receive);
  /// Like `poll`, but only for outgoing messages.
  bool poll_sends();

  /// After its last `send`, a rank polls until this returns true: all messages have arrived.
  /// A send completes only once it is matched, and then the rank enters a non-blocking barrier.
  bool close();

  /// Collective: polls until `close` succeeds, and discards the messages that arrive.
  void drain();

 private:
  static constexpr std::size_t max_free_buffer_count = 8;

  struct Message {
    MPI_Request request = MPI_REQUEST_NULL;
    int peer = 0;
    Buffer bytes;
  };

  struct Queue {
    static constexpr std::size_t max_message_count = 64;
    std::deque<Message> messages;
    std::size_t byte_count = 0;

    bool has_capacity(std::size_t window_bytes) const {
      return byte_count < window_bytes && messages.size() < max_message_count;
    }
  };

  Message& enqueue_message(Queue& queue, int peer, std::size_t size);
  bool start_receiving();
  bool pop_completed_message(Queue& queue, const Receive& on_complete);

  MPI_Comm communicator_;
  int tag_;
  std::size_t window_bytes_;
  Queue send_queue_;
  Queue receive_queue_;
  std::vector<Buffer> free_buffers_;
  MPI_Request barrier_request_ = MPI_REQUEST_NULL;
  bool in_barrier_ = false;
};

bool is_complete(MPI_Request& request);

}  // namespace faro
