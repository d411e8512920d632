#pragma once

#include <array>
#include <optional>
#include <string>

#include "comm/backoff.hpp"
#include "comm/mailbox.hpp"

namespace faro {

/// Connects the ranks in a tree of bounded degree. Cancellations propagate to all ranks, and
/// progress is summed towards rank 0.
class FailureMonitor {
 public:
  FailureMonitor(MPI_Comm communicator, int tag, int rank, int rank_count);

  /// Requests all ranks to stop. Each rank stores only the first reason that it receives.
  void broadcast_cancellation(std::string_view reason);
  const std::optional<std::string>& get_cancellation_reason() const { return cancellation_reason_; }

  /// Resets the progress to 0. All ranks start the same phases.
  void start_phase();
  void advance(std::uint64_t amount) { local_progress_ += amount; }
  /// The progress of this rank plus the last reported progress of its subtrees.
  std::uint64_t get_progress() const;

  /// Rate-limited, so it can be called per block. Returns whether it checked for messages.
  bool poll();
  /// Collective: waits for all pending messages.
  void close();

 private:
  static constexpr int fan_out = 16;

  struct Message {
    std::uint64_t phase;  // 0 for a cancellation, whose reason follows.
    std::uint64_t progress;
  };

  void send(int destination, Message message, std::string_view reason = {});
  void receive(int source, std::string_view bytes);

  Mailbox mailbox_;
  int rank_;
  int rank_count_;
  std::optional<std::string> cancellation_reason_;
  std::uint64_t phase_ = 1;
  std::uint64_t local_progress_ = 0;
  std::array<std::uint64_t, fan_out> child_progress_{};
  Clock::time_point last_poll_time_ = Clock::now();
  Clock::time_point last_report_time_ = last_poll_time_;
};

}  // namespace faro
