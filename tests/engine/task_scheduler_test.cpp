#include "engine/task_scheduler.hpp"

#include <iostream>
#include <numeric>
#include <queue>

#include "support/catch.hpp"
#include "support/random.hpp"

using faro::TaskScheduler;

namespace {

/// Drives one TaskScheduler per rank in simulated time. A rank receives a message after a fixed
/// latency, and serves requests at its next poll if it is running a task.
class ScheduleSimulation {
 public:
  static constexpr double latency_seconds = 0.002;
  static constexpr double poll_seconds = 0.01;

  std::vector<int> run_counts;  ///< By task.
  std::vector<std::uint64_t> sent_counts;
  std::vector<std::uint64_t> received_counts;
  int finished_count = 0;
  double end_seconds = 0;

  using GetSeconds = std::function<double(int rank, std::uint64_t task)>;

  ScheduleSimulation(int rank_count, std::uint64_t tasks_per_rank, GetSeconds get_seconds)
      : run_counts(static_cast<std::size_t>(rank_count) * tasks_per_rank),
        sent_counts(static_cast<std::size_t>(rank_count)),
        received_counts(sent_counts.size()),
        get_seconds_(std::move(get_seconds)) {
    for (std::size_t rank = 0; rank < sent_counts.size(); ++rank) {
      const auto send = [this, rank](int destination, const TaskScheduler::Message& message) {
        ++sent_counts[rank];
        ++received_counts[static_cast<std::size_t>(destination)];
        add_event(latency_seconds, static_cast<std::size_t>(destination), static_cast<int>(rank),
                  message);
      };
      ranks_.push_back(
          {TaskScheduler(static_cast<int>(rank), rank_count,
                         {{rank * tasks_per_rank, (rank + 1) * tasks_per_rank}}, send)});
      add_event(0, rank);
    }
    for (; !events_.empty(); end_seconds = now_) {
      const Event event = events_.top();
      events_.pop();
      now_ = event.seconds;
      process_event(event);
    }
    for (const Rank& rank : ranks_) finished_count += rank.scheduler.is_finished() ? 1 : 0;
  }

 private:
  struct Rank {
    TaskScheduler scheduler;
    std::optional<double> task_end_seconds{};
  };
  struct Event {
    double seconds;
    std::uint64_t sequence_number;
    std::size_t rank;
    int source;  // Negative for the end of a task.
    TaskScheduler::Message message;

    bool operator<(const Event& other) const {
      return std::tie(other.seconds, other.sequence_number) < std::tie(seconds, sequence_number);
    }
  };

  void add_event(double delay, std::size_t rank, int source = -1,
                 TaskScheduler::Message message = {}) {
    events_.push({now_ + delay, event_count_++, rank, source, message});
  }

  void process_event(const Event& event) {
    Rank& rank = ranks_[event.rank];
    if (event.source >= 0) rank.scheduler.receive(event.source, event.message);
    if (event.source < 0 && rank.task_end_seconds && now_ >= *rank.task_end_seconds - 1e-9)
      rank.task_end_seconds.reset();
    if (!rank.task_end_seconds) {
      const std::optional<std::uint64_t> task = rank.scheduler.acquire_task(now_);
      if (!task) return rank.scheduler.report_idle();
      ++run_counts[*task];
      const double seconds = get_seconds_(static_cast<int>(event.rank), *task);
      rank.task_end_seconds = now_ + seconds;
      add_event(seconds, event.rank);
      add_event(std::min(poll_seconds, seconds / 2), event.rank);
    }
    rank.scheduler.grant_requests(now_);
  }

  GetSeconds get_seconds_;
  std::deque<Rank> ranks_;
  std::priority_queue<Event> events_;
  std::uint64_t event_count_ = 0;
  double now_ = 0;
};

bool has_run_each_task_once(const ScheduleSimulation& simulation) {
  return std::all_of(simulation.run_counts.begin(), simulation.run_counts.end(),
                     [](int count) { return count == 1; });
}

/// One rank in a hundred is three times slower: either at random, or a whole node of them.
void check_slow_ranks(int rank_count, bool is_contiguous) {
  constexpr std::uint64_t tasks_per_rank = 64;
  Random random(3);
  std::vector<double> task_seconds(static_cast<std::size_t>(rank_count), 1.0);
  for (std::size_t slow_count = 0; slow_count < task_seconds.size() / 100;) {
    double& seconds =
        task_seconds[is_contiguous ? 100 + slow_count : random.next_below(task_seconds.size())];
    if (std::exchange(seconds, 3.0) == 1.0) ++slow_count;
  }
  double tasks_per_second = 0;
  for (const double seconds : task_seconds) tasks_per_second += 1 / seconds;
  const ScheduleSimulation simulation(rank_count, tasks_per_rank, [&](int rank, std::uint64_t) {
    return task_seconds[static_cast<std::size_t>(rank)];
  });
  const double ratio = simulation.end_seconds * tasks_per_second / tasks_per_rank / rank_count;
  const auto& sent = simulation.sent_counts;
  const auto& received = simulation.received_counts;
  const std::uint64_t max_received = *std::max_element(received.begin(), received.end());
  std::cout << rank_count << " simulated ranks, slow ones "
            << (is_contiguous ? "adjacent" : "scattered") << ": " << ratio
            << " times the ideal time; messages per rank: "
            << std::reduce(sent.begin(), sent.end()) / sent.size() << " sent on average, at most "
            << *std::max_element(sent.begin(), sent.end()) << " sent and " << max_received
            << " received\n";
  CHECK(has_run_each_task_once(simulation));
  CHECK(simulation.finished_count == rank_count);
  CHECK(ratio < 1.1);
  CHECK(max_received < 100);
}

}  // namespace

TEST_CASE("the scheduler runs each task once and terminates, whatever the tasks cost") {
  Random random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const int rank_count = 1 + static_cast<int>(random.next_below(40));
    const ScheduleSimulation simulation(rank_count, 1 + random.next_below(30),
                                        [&](int, std::uint64_t) {
                                          return random.choose({0.0001, 0.001, 0.05, 3.0});
                                        });
    REQUIRE(has_run_each_task_once(simulation));
    REQUIRE(simulation.finished_count == rank_count);
  }
}

TEST_CASE("ranks of equal speed steal nothing") {
  const ScheduleSimulation simulation(8, 64, [](int, std::uint64_t) { return 1.0; });
  CHECK(simulation.end_seconds < 64.1);
  CHECK(simulation.sent_counts.back() == 4);  // Three requests and an acknowledgement.
}

TEST_CASE("1,024 simulated ranks compensate for slow ones") {
  check_slow_ranks(1024, false);
  check_slow_ranks(1024, true);
}

TEST_CASE("16,384 simulated ranks compensate for slow ones", "[.][simulation]") {
  check_slow_ranks(16'384, false);
  check_slow_ranks(16'384, true);
}
