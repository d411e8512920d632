#pragma once

#include <array>
#include <csignal>
#include <optional>
#include <string>

#include "util/clock.hpp"

namespace faro {

/// Monitors the stop conditions of a job that has a checkpoint: SIGUSR1, SIGTERM, SIGINT and
/// --time-limit. Without a checkpoint, those signals keep their default action.
class StopRequest {
 public:
  StopRequest(bool has_checkpoint, std::optional<double> time_limit);
  StopRequest(const StopRequest&) = delete;
  ~StopRequest();

  /// The reason to stop, if any. The time limit applies only after `enable_time_limit`, because a
  /// job whose runs all stop before saving a task would never finish.
  std::optional<std::string> get_reason() const;
  void enable_time_limit() { is_time_limit_enabled_ = true; }

 private:
  static constexpr std::array stop_signals = {SIGUSR1, SIGTERM, SIGINT};

  bool has_checkpoint_;
  std::optional<double> time_limit_;
  Clock::time_point start_time_ = Clock::now();
  bool is_time_limit_enabled_ = false;
  std::array<struct sigaction, stop_signals.size()> previous_actions_{};
};

}  // namespace faro
