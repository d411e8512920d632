#pragma once

#include <map>

#include "comm/communicator.hpp"
#include "engine/timeline.hpp"
#include "util/clock.hpp"

namespace faro {

struct PhaseTime {
  double seconds = 0;
  double wait_seconds = 0;  ///< The part of `seconds` spent waiting for other ranks.

  void serialize(auto& ar, unsigned /*version*/) { ar& seconds& wait_seconds; }
};

/// The state of the current phase, over all ranks. Only the root has complete figures.
struct Progress {
  int stage_index = 0;
  std::string_view phase;
  std::uint64_t completed_bytes = 0;
  std::uint64_t total_bytes = 0;
  double phase_seconds = 0;
};

class PhaseTimer {
 public:
  /// The first phase, "start-up", began at `run_start`.
  PhaseTimer(Communicator& communicator, Clock::time_point run_start)
      : communicator_(communicator), run_start_(run_start), phase_start_(run_start) {}

  /// Collective: ends the previous phase. `total_bytes` is the expected sum of all ranks' calls of
  /// `Communicator::advance` in this phase.
  void begin_phase(const std::string& name, std::uint64_t total_bytes = 0);
  /// Starts a new span of the timeline, within the current phase.
  void begin_task() { timeline_.begin_task(get_instant()); }
  void set_stage_index(int index) { stage_index_ = index; }

  /// By phase name, summed over stages. The current phase is not included.
  const std::map<std::string, PhaseTime>& get_times() const { return times_; }
  double get_run_seconds() const { return get_seconds_since(run_start_); }
  Progress get_progress() const;
  const Timeline& get_timeline() const { return timeline_; }

 private:
  Timeline::Instant get_instant() const {
    return {get_run_seconds(), communicator_.get_wait_seconds() - run_initial_wait_seconds_};
  }

  Communicator& communicator_;
  Clock::time_point run_start_;
  std::map<std::string, PhaseTime> times_;
  int stage_index_ = 0;
  std::string phase_ = "start-up";
  std::uint64_t total_bytes_ = 0;
  Clock::time_point phase_start_;
  double run_initial_wait_seconds_ = communicator_.get_wait_seconds();
  double initial_wait_seconds_ = run_initial_wait_seconds_;
  Timeline timeline_{{phase_, stage_index_}, communicator_.size()};
};

}  // namespace faro
