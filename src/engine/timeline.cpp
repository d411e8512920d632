#include "engine/timeline.hpp"

#include <utility>

namespace faro {

void Timeline::begin_phase(Phase phase, Instant now) {
  if (is_truncated_) return;
  end_span(now);
  has_task_ = false;
  is_truncated_ = phases_.size() == limit_;
  if (!is_truncated_) phases_.push_back(std::move(phase));
}

void Timeline::begin_task(Instant now) {
  const bool is_first_task = !std::exchange(has_task_, true);
  if (is_first_task || is_truncated_) return;
  const std::size_t task_boundary_count = spans_.size() + 1 - phases_.size();
  if (task_boundary_count < limit_) end_span(now);
}

void Timeline::end_span(Instant now) {
  spans_.push_back({static_cast<std::uint32_t>(phases_.size() - 1), now.seconds,
                    now.wait_seconds - std::exchange(initial_wait_seconds_, now.wait_seconds)});
}

}  // namespace faro
