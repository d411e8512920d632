#include "comm/failure_monitor.hpp"

#include <numeric>

namespace faro {

FailureMonitor::FailureMonitor(MPI_Comm communicator, int tag, int rank, int rank_count)
    : mailbox_(communicator, tag, 1 << 10), rank_(rank), rank_count_(rank_count) {}

void FailureMonitor::send(int destination, Message message, std::string_view reason) {
  mailbox_.send(destination, {reinterpret_cast<const char*>(&message), sizeof message}, reason);
}

void FailureMonitor::broadcast_cancellation(std::string_view reason) {
  if (cancellation_reason_) return;
  cancellation_reason_ = reason;
  if (rank_ > 0) send((rank_ - 1) / fan_out, {}, reason);
  const int first_child = rank_ * fan_out + 1;
  for (int child = first_child; child < std::min(rank_count_, first_child + fan_out); ++child)
    send(child, {}, reason);
}

void FailureMonitor::receive(int source, std::string_view bytes) {
  const auto message = load<Message>(bytes.data());
  if (message.phase == 0) broadcast_cancellation(bytes.substr(sizeof message));
  if (message.phase == phase_)
    child_progress_.at(static_cast<std::size_t>((source - 1) % fan_out)) = message.progress;
}

void FailureMonitor::start_phase() {
  ++phase_;
  local_progress_ = 0;
  child_progress_ = {};
}

std::uint64_t FailureMonitor::get_progress() const {
  return std::accumulate(child_progress_.begin(), child_progress_.end(), local_progress_);
}

bool FailureMonitor::poll() {
  using namespace std::chrono_literals;
  const Clock::time_point now = Clock::now();
  if (now - last_poll_time_ < 5ms) return false;
  last_poll_time_ = now;
  // Receives all pending messages, so that progress reports cannot delay a cancellation.
  while (mailbox_.poll([this](int source, std::string_view bytes) { receive(source, bytes); })) {
  }
  if (rank_ > 0 && now - last_report_time_ > 250ms && mailbox_.has_capacity()) {
    last_report_time_ = now;
    send((rank_ - 1) / fan_out, {phase_, get_progress()});
  }
  return true;
}

void FailureMonitor::close() { mailbox_.drain(); }

}  // namespace faro
