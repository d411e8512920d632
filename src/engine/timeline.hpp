#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace faro {

/// What one rank did when, as consecutive spans from the start of its run.
///
/// A span is a task, or a phase that has no tasks. To bound the size of the report, tasks beyond a
/// limit extend the previous span, and phases beyond it are not recorded.
class Timeline {
 public:
  struct Phase {
    std::string name;
    int stage_index = 0;
  };

  struct Span {
    std::uint32_t phase_index = 0;
    double end_seconds = 0;
    double wait_seconds = 0;  ///< The part of the span spent waiting for other ranks.

    void serialize(auto& ar, unsigned /*version*/) { ar& phase_index& end_seconds& wait_seconds; }
  };

  /// The rank's clocks, both from the start of its run.
  struct Instant {
    double seconds = 0;
    double wait_seconds = 0;
  };

  Timeline(Phase first_phase, int rank_count)
      : limit_(static_cast<std::size_t>(std::clamp((1 << 18) / rank_count, 8, 2048))),
        phases_{std::move(first_phase)} {}

  void begin_phase(Phase phase, Instant now);
  void begin_task(Instant now);

  /// The same on every rank.
  const std::vector<Phase>& get_phases() const { return phases_; }
  /// The current span is not included.
  const std::vector<Span>& get_spans() const { return spans_; }
  bool is_truncated() const { return is_truncated_; }

 private:
  void end_span(Instant now);

  std::size_t limit_;
  std::vector<Phase> phases_;
  std::vector<Span> spans_;
  double initial_wait_seconds_ = 0;  // Of the current span.
  bool has_task_ = false;            // In the current phase.
  bool is_truncated_ = false;
};

}  // namespace faro
