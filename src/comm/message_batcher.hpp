#pragma once

#include <functional>
#include <map>

#include "util/detail_names.hpp"

namespace faro {

/// Concatenates the messages that have the same next hop. Each becomes a frame in a batch.
class MessageBatcher {
 public:
  /// Sends the concatenation of `prefix` and `suffix` as one batch.
  using SendBatch = std::function<void(int peer, std::string_view prefix, std::string_view suffix)>;
  using ReceiveFrame = std::function<void(int destination, std::string_view message)>;

  /// Buffers at most `max_bytes` for all peers together, and a quarter of that for one.
  MessageBatcher(std::size_t max_bytes, SendBatch send_batch)
      : max_bytes_(max_bytes), send_batch_(std::move(send_batch)) {}

  /// Adds `header` and `body` as one message for `destination` to the batch for `peer`.
  void add(int peer, int destination, std::string_view header, std::string_view body);
  /// Sends all incomplete batches.
  void flush();

  static void for_each_frame(std::string_view batch, const ReceiveFrame& receive);

 private:
  struct FrameHeader {
    int destination;
    std::uint32_t size;
  };

  std::size_t max_bytes_;
  SendBatch send_batch_;
  std::map<int, Buffer> batches_;  // By peer.
  std::size_t buffered_bytes_ = 0;
};

}  // namespace faro
