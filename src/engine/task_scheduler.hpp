#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <vector>

namespace faro {

/// One rank's side of work stealing. It does not communicate or read a clock itself.
///
/// An idle rank sends a request to each of its neighbours, which are the ranks at a distance of a
/// power of two. A request remains pending until the neighbour has tasks to spare, and is then
/// granted with the upper half of them. So no rank serves more than log2(ranks) others.
///
/// Termination is detected as by Dijkstra and Scholten: a rank that a grant has activated
/// acknowledges it once it is idle and its own grants are acknowledged. The initial tasks count as
/// grants along a tree from rank 0.
class TaskScheduler {
 public:
  /// The tasks from `first` to `end` - 1.
  struct TaskRange {
    std::uint64_t first = 0;
    std::uint64_t end = 0;
    bool is_pinned = false;  ///< If true, no other rank may run them.
  };

  struct Message {
    enum class Kind : std::uint64_t { request, grant, acknowledge, finish };
    Kind kind;
    std::uint64_t first = 0;
    std::uint64_t end = 0;
  };

  /// Must not block, or call the scheduler.
  using Send = std::function<void(int destination, const Message&)>;

  TaskScheduler(int rank, int rank_count, std::deque<TaskRange> ranges, Send send);

  /// The next of this rank's tasks. `seconds` is the time since the phase began.
  std::optional<std::uint64_t> acquire_task(double seconds);

  /// Requests tasks and acknowledges grants. Call it whenever the rank has no work at all.
  void report_idle();

  /// Grants pending requests, as far as the remaining tasks justify a steal. Call it periodically.
  void grant_requests(double seconds);

  void receive(int source, const Message& message);

  /// Includes work that is passed outside the scheduler in the detection of termination. The sender
  /// calls `add_grant`, and the receiver `accept_grant`.
  void add_grant() { ++unacknowledged_count_; }
  void accept_grant(int source);

  /// Whether all ranks have finished all tasks.
  bool is_finished() const { return is_finished_; }
  std::uint64_t get_steal_count() const { return steal_count_; }

 private:
  static constexpr int fan_out = 16;

  void finish();

  int rank_;
  int rank_count_;
  std::deque<TaskRange> ranges_;
  Send send_;
  std::vector<int> unrequested_neighbours_;
  std::deque<int> requesting_ranks_;
  std::optional<int> parent_;  // The rank that awaits this one's acknowledgement, or -1 on rank 0.
  std::uint64_t unacknowledged_count_ = 0;
  bool is_finished_ = false;
  std::uint64_t steal_count_ = 0;
  std::optional<double> task_start_seconds_;
  double last_task_seconds_ = 0;
};

}  // namespace faro
