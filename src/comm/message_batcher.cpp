#include "comm/message_batcher.hpp"

namespace faro {

void MessageBatcher::add(int peer, int destination, std::string_view header,
                         std::string_view body) {
  Buffer& batch = batches_[peer];
  buffered_bytes_ -= batch.size();
  batch.append_raw(
      FrameHeader{destination, static_cast<std::uint32_t>(header.size() + body.size())});
  header.copy(batch.extend(header.size()), header.size());
  if (batch.size() + body.size() >= max_bytes_ / 4) {
    send_batch_(peer, batch.view(), body);
    batches_.erase(peer);
    return;
  }
  body.copy(batch.extend(body.size()), body.size());
  buffered_bytes_ += batch.size();
  if (buffered_bytes_ >= max_bytes_) flush();
}

void MessageBatcher::flush() {
  for (const auto& [peer, batch] : batches_) send_batch_(peer, batch.view(), {});
  batches_.clear();
  buffered_bytes_ = 0;
}

void MessageBatcher::for_each_frame(std::string_view batch, const ReceiveFrame& receive) {
  while (!batch.empty()) {
    const auto header = load<FrameHeader>(batch.data());
    receive(header.destination, batch.substr(sizeof header, header.size));
    batch.remove_prefix(sizeof header + header.size);
  }
}

}  // namespace faro
