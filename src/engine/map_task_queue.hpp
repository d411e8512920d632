#pragma once

#include "engine/chunk_sharing.hpp"
#include "util/clock.hpp"

namespace faro {

/// What one rank did in the map phases of a job.
struct ScheduleMetrics {
  std::uint64_t task_count = 0;
  std::uint64_t steal_count = 0;  ///< Ranges of tasks, and chunks, that it took from other ranks.
  double idle_seconds = 0;

  ScheduleMetrics& operator+=(const ScheduleMetrics& other) {
    task_count += other.task_count;
    steal_count += other.steal_count;
    idle_seconds += other.idle_seconds;
    return *this;
  }
  void serialize(auto& ar, unsigned /*version*/) { ar& task_count& steal_count& idle_seconds; }
};

/// Supplies one rank with map tasks: its own, stolen ones, and chunks of streams. While it exists,
/// each `Communicator::poll` also serves the other ranks' requests.
class MapTaskQueue {
 public:
  /// What `acquire_task` waits for if the rank has no task.
  enum class Wait { never, for_chunk, until_finished };

  /// Collective. All references must outlive this.
  MapTaskQueue(Communicator& communicator, BlockStore& store, const MapPlan& plan,
               const detail::Stage& stage, InputOptions options, Schedule schedule);
  MapTaskQueue(const MapTaskQueue&) = delete;
  ~MapTaskQueue() { communicator_.set_channel_service({}); }

  std::optional<MapTask> acquire_task(Wait wait);

  /// Collective. Call it once `acquire_task(Wait::until_finished)` has returned nothing.
  void close();

  std::uint64_t get_steal_count() const { return scheduler_.get_steal_count(); }

 private:
  std::optional<MapTask> find_local_task();
  MapTask make_task(std::uint64_t index, std::size_t group_index);
  void serve_channel();

  Communicator& communicator_;
  BlockStore& store_;
  const MapPlan& plan_;
  const detail::Stage& stage_;
  InputOptions options_;
  bool is_stealing_;
  Clock::time_point start_time_ = Clock::now();
  Clock::time_point last_service_time_ = start_time_;
  Clock::time_point last_acquire_time_ = start_time_;
  bool is_serving_channel_ = false;
  TaskScheduler scheduler_;
  ChunkSharing chunk_sharing_;
  std::optional<StreamChunker> chunker_;
  std::optional<std::size_t> divided_group_index_;
  std::vector<TaskGroup> divided_group_;  // The tasks of that group.
};

}  // namespace faro
