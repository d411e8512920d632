#include "engine/phase_timer.hpp"

namespace faro {

void PhaseTimer::begin_phase(const std::string& name, std::uint64_t total_bytes) {
  communicator_.barrier_or_throw();
  PhaseTime& time = times_[phase_];
  time.seconds += get_seconds_since(phase_start_);
  time.wait_seconds += communicator_.get_wait_seconds() - initial_wait_seconds_;

  timeline_.begin_phase({name, stage_index_}, get_instant());
  phase_ = name;
  total_bytes_ = total_bytes;
  phase_start_ = Clock::now();
  initial_wait_seconds_ = communicator_.get_wait_seconds();
  communicator_.start_phase();
}

Progress PhaseTimer::get_progress() const {
  return {stage_index_, phase_, std::min(communicator_.get_progress(), total_bytes_), total_bytes_,
          get_seconds_since(phase_start_)};
}

}  // namespace faro
