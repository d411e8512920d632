#include "engine/task_scheduler.hpp"

#include <algorithm>
#include <utility>

#include "util/check.hpp"

namespace faro {
namespace {

// A steal starts a new segment, with its own combining table and runs, so the stolen tasks must
// take at least this time, and this fraction of the phase so far.
constexpr double min_stolen_seconds = 0.01;
constexpr double min_stolen_fraction = 0.025;

}  // namespace

TaskScheduler::TaskScheduler(int rank, int rank_count, std::deque<TaskRange> ranges, Send send)
    : rank_(rank),
      rank_count_(rank_count),
      ranges_(std::move(ranges)),
      send_(std::move(send)),
      parent_(rank == 0 ? -1 : (rank - 1) / fan_out),
      unacknowledged_count_(
          static_cast<std::uint64_t>(std::clamp(rank_count - rank * fan_out - 1, 0, fan_out))) {
  for (int distance = 1; distance < rank_count; distance *= 2)
    unrequested_neighbours_.push_back((rank + distance) % rank_count);
}

std::optional<std::uint64_t> TaskScheduler::acquire_task(double seconds) {
  if (task_start_seconds_) last_task_seconds_ = seconds - *task_start_seconds_;
  task_start_seconds_.reset();
  if (ranges_.empty()) return std::nullopt;
  task_start_seconds_ = seconds;
  const std::uint64_t task = ranges_.front().first++;
  if (ranges_.front().first == ranges_.front().end) ranges_.pop_front();
  return task;
}

void TaskScheduler::report_idle() {
  FARO_CHECK(ranges_.empty());
  for (const int neighbour : std::exchange(unrequested_neighbours_, {}))
    send_(neighbour, {Message::Kind::request});
  if (!parent_ || unacknowledged_count_ > 0) return;
  if (*parent_ < 0) finish();
  if (*parent_ >= 0) send_(*parent_, {Message::Kind::acknowledge});
  parent_.reset();
}

void TaskScheduler::grant_requests(double seconds) {
  if (!task_start_seconds_) return;
  const double task_seconds = std::max(last_task_seconds_, seconds - *task_start_seconds_);
  while (!requesting_ranks_.empty()) {
    const auto range = std::find_if(ranges_.rbegin(), ranges_.rend(),
                                    [](const TaskRange& tasks) { return !tasks.is_pinned; });
    if (range == ranges_.rend()) return;
    std::uint64_t remaining_count = 1;  // The running task.
    for (const TaskRange& tasks : ranges_) remaining_count += tasks.end - tasks.first;
    const std::uint64_t half = remaining_count / 2;
    if (static_cast<double>(half) * task_seconds <
        std::max(min_stolen_seconds, min_stolen_fraction * seconds))
      return;

    const std::uint64_t first = range->end - std::min(half, range->end - range->first);
    send_(requesting_ranks_.front(), {Message::Kind::grant, first, range->end});
    requesting_ranks_.pop_front();
    add_grant();
    range->end = first;
    if (range->first == first) ranges_.erase(std::next(range).base());
  }
}

void TaskScheduler::receive(int source, const Message& message) {
  switch (message.kind) {
    case Message::Kind::request: return requesting_ranks_.push_back(source);
    case Message::Kind::grant:
      FARO_CHECK(message.first < message.end);
      ranges_.push_back({message.first, message.end});
      unrequested_neighbours_.push_back(source);
      return accept_grant(source);
    case Message::Kind::acknowledge:
      FARO_CHECK(unacknowledged_count_ > 0);
      --unacknowledged_count_;
      return;
    case Message::Kind::finish: return finish();
  }
}

void TaskScheduler::accept_grant(int source) {
  FARO_CHECK(!is_finished_);
  ++steal_count_;
  if (parent_) return send_(source, {Message::Kind::acknowledge});
  parent_ = source;
}

void TaskScheduler::finish() {
  is_finished_ = true;
  const int first_child = rank_ * fan_out + 1;
  for (int child = first_child; child < std::min(rank_count_, first_child + fan_out); ++child)
    send_(child, {Message::Kind::finish});
}

}  // namespace faro
