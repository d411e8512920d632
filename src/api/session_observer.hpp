#pragma once

#include <set>

#include "engine/stage_runner.hpp"
#include "util/exit_status.hpp"

namespace faro {

/// Receives the events of a session, on every rank. A function that throws fails the job.
class SessionObserver {
 public:
  virtual ~SessionObserver() = default;

  virtual void on_stage_start(const detail::Stage& /*stage*/) {}
  /// Called after the last stage, with the formats that have parts to finalize.
  virtual void on_stages_end(const std::set<std::string>& /*merged_formats*/) {}
  virtual void on_task_saved() {}

  // These are called only on the root.
  virtual void on_progress(const Progress& /*progress*/) {}
  virtual void on_print(std::string_view text) { write_to_stdout(text); }
};

}  // namespace faro
