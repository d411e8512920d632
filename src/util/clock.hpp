#pragma once

#include <chrono>

namespace faro {

using Clock = std::chrono::steady_clock;

inline double get_seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

}  // namespace faro
