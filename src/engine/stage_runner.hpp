#pragma once

#include "engine/dataset.hpp"
#include "engine/map_phase.hpp"
#include "engine/phase_timer.hpp"
#include "shuffle/splitters.hpp"

namespace faro {

/// The metrics of a finished stage, which are the same on every rank unless marked.
struct StageSummary {
  Counters counters;
  std::vector<std::uint64_t> partition_records;  ///< Empty for a map-only stage.
  std::vector<HotKey> hot_keys;                  ///< With their keys as text.
  detail::CombineStrategy combine_strategy = detail::CombineStrategy::none;
  bool is_exchange_two_level = false;
  std::vector<std::string> notes;  ///< For the user. Only the root has them.
};

struct StageResult {
  StageSummary summary;
  std::shared_ptr<detail::DatasetState> dataset;  ///< Has parts only if the stage writes no files.
  Outputs outputs;                                ///< This rank's.
  std::uint64_t sent_bytes = 0;                   ///< This rank's.
  ScheduleMetrics schedule_metrics;               ///< This rank's.
};

/// Runs the stages of one job: plan, map, choose splitters, exchange and reduce. It loads the tasks
/// that the checkpoint has, and saves the others.
class StageRunner {
 public:
  struct Callbacks {
    std::function<void(const InputListing&)> check_listing;  ///< Called on the root; may throw.
    std::function<void(const std::string&)> note;            ///< For a message that cannot wait.
  };

  /// `checkpoint` may be null, and `staging_directory` empty. All references must outlive this.
  StageRunner(Communicator& communicator, const JobConfig& config, const MemoryBudget& budget,
              std::shared_ptr<BlockStore> store, Checkpoint* checkpoint, PhaseTimer& timer,
              std::string staging_directory, Callbacks callbacks)
      : communicator_(communicator),
        config_(config),
        budget_(budget),
        store_(std::move(store)),
        checkpoint_(checkpoint),
        timer_(timer),
        staging_directory_(std::move(staging_directory)),
        callbacks_(std::move(callbacks)) {}

  /// Collective.
  StageResult run(const detail::Stage& stage);

 private:
  MapPlan plan_map_phase(const StagePlan& plan, TaskExecutor& executor, StageResult& result);
  /// If `saved_batches` is not empty, the phase only loads them.
  MapResult run_map_phase(const StagePlan& plan, MapPlan& map_plan, TaskExecutor& executor,
                          Sampler* sampler, const std::vector<MapBatch>& saved_batches);
  void run_map_only(const StagePlan& plan, MapPlan& map_plan, TaskExecutor& executor,
                    StageResult& result);
  void run_map_reduce(const StagePlan& plan, MapPlan& map_plan, TaskExecutor& executor,
                      StageResult& result);
  void run_reduce_phase(const StagePlan& plan, std::vector<Segment> segments,
                        std::map<int, Blocks> beside_parts, const Partitioning& partitioning,
                        TaskExecutor& executor, StageResult& result);

  Communicator& communicator_;
  const JobConfig& config_;
  const MemoryBudget& budget_;
  std::shared_ptr<BlockStore> store_;
  Checkpoint* checkpoint_;
  PhaseTimer& timer_;
  std::string staging_directory_;
  Callbacks callbacks_;
  int stage_count_ = 0;
  std::uint64_t skipped_count_ = 0;  // Of bad records, in all finished stages.
};

}  // namespace faro
