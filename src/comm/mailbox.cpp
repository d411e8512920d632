#include "comm/mailbox.hpp"

#include "comm/backoff.hpp"

namespace faro {

bool is_complete(MPI_Request& request) {
  int complete = 0;
  MPI_Test(&request, &complete, MPI_STATUS_IGNORE);
  return complete != 0;
}

Mailbox::Message& Mailbox::enqueue_message(Queue& queue, int peer, std::size_t size) {
  Message message{.peer = peer, .bytes = {}};
  if (!free_buffers_.empty()) {
    message.bytes = std::move(free_buffers_.back());
    free_buffers_.pop_back();
  }
  message.bytes.clear();
  message.bytes.extend(size);
  queue.byte_count += size;
  return queue.messages.emplace_back(std::move(message));
}

bool Mailbox::pop_completed_message(Queue& queue, const Receive& on_complete) {
  if (queue.messages.empty() || !is_complete(queue.messages.front().request)) return false;
  Message message = std::move(queue.messages.front());
  queue.messages.pop_front();
  queue.byte_count -= message.bytes.size();
  if (on_complete) on_complete(message.peer, message.bytes.view());
  if (message.bytes.capacity() <= window_bytes_ && free_buffers_.size() < max_free_buffer_count)
    free_buffers_.push_back(std::move(message.bytes));
  return true;
}

void Mailbox::send(int destination, std::string_view header, std::string_view body) {
  Message& message = enqueue_message(send_queue_, destination, header.size() + body.size());
  char* bytes = message.bytes.data();
  body.copy(bytes + header.copy(bytes, header.size()), body.size());
  MPI_Issend(bytes, static_cast<int>(message.bytes.size()), MPI_BYTE, destination, tag_,
             communicator_, &message.request);
}

bool Mailbox::start_receiving() {
  int found = 0;
  MPI_Message match = MPI_MESSAGE_NULL;
  MPI_Status status;
  MPI_Improbe(MPI_ANY_SOURCE, tag_, communicator_, &found, &match, &status);
  if (found == 0) return false;
  int size = 0;
  MPI_Get_count(&status, MPI_BYTE, &size);
  Message& message =
      enqueue_message(receive_queue_, status.MPI_SOURCE, static_cast<std::size_t>(size));
  MPI_Imrecv(message.bytes.data(), size, MPI_BYTE, &match, &message.request);
  return true;
}

bool Mailbox::poll(const Receive& receive) {
  bool made_progress = receive_queue_.has_capacity(window_bytes_) && start_receiving();
  while (pop_completed_message(receive_queue_, receive)) made_progress = true;
  return poll_sends() || made_progress;
}

bool Mailbox::poll_sends() {
  bool made_progress = false;
  while (pop_completed_message(send_queue_, nullptr)) made_progress = true;
  return made_progress;
}

void Mailbox::drain() {
  for (Backoff backoff; !close();) {
    if (!poll(nullptr)) backoff.pause();
  }
}

bool Mailbox::close() {
  if (!send_queue_.messages.empty()) return false;
  if (!std::exchange(in_barrier_, true)) MPI_Ibarrier(communicator_, &barrier_request_);
  return is_complete(barrier_request_) && receive_queue_.messages.empty();
}

}  // namespace faro
