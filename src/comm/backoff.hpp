#pragma once

#include <algorithm>
#include <thread>

#include "util/clock.hpp"

namespace faro {

/// Backoff for polling loops. A blocking MPI call spins, starving other ranks on the same core.
class Backoff {
 public:
  /// Sleeps for a fraction of the elapsed time, and returns the time since the previous call.
  Clock::duration pause() {
    using namespace std::chrono_literals;
    const Clock::time_point now = Clock::now();
    if (now - start_ < 200us) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(std::min<Clock::duration>((now - start_) / 32, 2ms));
    }
    const Clock::time_point previous_pause_end = last_pause_end_;
    last_pause_end_ = Clock::now();
    return last_pause_end_ - previous_pause_end;
  }

  double get_elapsed_seconds() const { return get_seconds_since(start_); }

 private:
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_pause_end_ = start_;
};

}  // namespace faro
