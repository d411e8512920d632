#pragma once

#include "engine/map_task_queue.hpp"
#include "engine/phase_timer.hpp"
#include "engine/task_executor.hpp"
#include "engine/task_input.hpp"
#include "shuffle/sample.hpp"
#include "shuffle/segment_stream.hpp"

namespace faro {

/// Tasks that ran in succession on one rank, and shared a combining table, a sort buffer and output
/// files. A checkpoint saves whole batches.
struct MapBatch {
  TaskId first = 0;
  TaskId end = 0;
  TaskId segment = 0;      ///< Consecutive batches on one rank form a segment.
  std::uint64_t size = 0;  ///< Of its runs, in bytes.
  int rank = 0;

  void serialize(auto& ar, unsigned /*version*/) { ar& first& end& segment& size& rank; }
};

struct MapResult {
  std::vector<MapBatch> batches;  ///< Of all ranks, in input order.
  /// This rank's, in input order. In a map-only stage there is one per batch, whose run is its part
  /// of the dataset, if the stage makes one.
  std::vector<Segment> segments;
  ScheduleMetrics metrics;
};

/// Runs the map tasks of one stage.
class MapPhase {
 public:
  /// Each block of the sorted runs is added to `sampler`, unless that is null. `skipped_count` is
  /// the number of bad records in earlier stages.
  MapPhase(Communicator& communicator, const MemoryBudget& budget, BlockStore& store,
           const JobConfig& config, const StagePlan& stage_plan, MapPlan& plan,
           TaskExecutor& executor, PhaseTimer& timer, Sampler* sampler,
           std::uint64_t skipped_count);

  /// Collective: runs or loads all tasks.
  MapResult run();

  /// Collective: loads the batches of a finished phase, whose segments it assigns to ranks anew.
  MapResult restore(std::vector<MapBatch> batches);

 private:
  void run_batch(MapTask first_task);
  bool start_next_task(RunningTask& running_task, MapBatch& batch);
  bool is_skipped(const MapTask& task) const;
  bool merges_any_chunks(std::size_t group_index) const;
  bool continues_batch(const MapBatch& batch, const MapTask& task) const;
  void start_task(MapTask task, RunningTask& running_task);
  MapBatch start_batch(TaskId first, TaskId end) const;
  void load_batch(MapBatch batch);
  void add_batch(MapBatch batch, std::vector<Run> runs);
  void sample_runs(const std::vector<Run>& runs, TaskId segment);
  MapResult finish();

  Communicator& communicator_;
  const MemoryBudget& budget_;
  BlockStore& store_;
  const JobConfig& config_;
  const StagePlan& stage_plan_;
  const detail::Stage& stage_;
  MapPlan& plan_;
  TaskExecutor& executor_;
  PhaseTimer& timer_;
  Sampler* sampler_;
  InputOptions options_;
  TaskInput input_;
  std::optional<MapTaskQueue> queue_;
  std::optional<MapTask> deferred_task_;  // Acquired, but not part of the last batch.
  std::size_t group_index_ = 0;           // Of the running task.
  std::uint64_t expected_bytes_ = 0;      // Of map output per rank.
  std::optional<TaskId> segment_end_;     // The task that would continue the last segment.
  MapResult result_;
};

/// The number in the names of a batch's files until `renumber_map_outputs`.
std::string make_temporary_file_number(TaskId first_task);

/// Numbers the files of a map phase consecutively in input order, which is known only once all
/// batches have run.
void renumber_map_outputs(Outputs& outputs, const std::vector<MapBatch>& batches,
                          const std::string& directory);

}  // namespace faro
