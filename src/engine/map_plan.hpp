#pragma once

#include <deque>

#include "engine/checkpoint.hpp"
#include "engine/input_index.hpp"
#include "engine/stage_plan.hpp"
#include "engine/task_plan.hpp"

namespace faro {

/// A reader looks at the bytes just before its split to find the start of a record.
inline constexpr std::uint64_t lookbehind_bytes = 4 << 10;

/// Orders map tasks as their input is ordered. The upper half is the task's index in the plan. A
/// stream has one index, and is cut into chunks as it is decoded; the lower half numbers those.
using TaskId = std::uint64_t;
inline TaskId make_task_id(std::uint64_t task_index) { return task_index << 32; }
inline std::uint64_t get_task_index(TaskId id) { return id >> 32; }
inline std::uint64_t get_chunk_number(TaskId id) { return id & 0xFFFFFFFF; }

/// The end of each checkpointed batch of tasks, by the id of its first task.
using SavedBatches = std::map<TaskId, TaskId>;

/// A stage's map tasks in input order. The plan is the same on every rank.
struct MapPlan {
  struct Input {
    InputListing listing;          ///< Only the root has more than its items.
    std::uint64_t chunk_size = 0;  ///< Of a stream's tasks, in decoded bytes.
    std::optional<DecodedFiles> decoded_files;
  };

  struct Group : TaskGroup {
    std::size_t input_index = 0;
    std::uint64_t first_task = 0;
    bool is_stream = false;
    bool is_pinned = false;
  };

  std::deque<Input> inputs;
  std::vector<Group> groups;
  SavedBatches saved_batches;

  std::uint64_t get_task_count() const {
    return groups.empty() ? 0 : groups.back().first_task + groups.back().task_count;
  }
  /// Whether a checkpointed batch includes this task.
  bool is_checkpointed(TaskId id) const;
  /// The approximate input size of the tasks that are not checkpointed.
  std::uint64_t get_pending_bytes() const;
};

std::string make_batch_key(const StagePlan& stage_plan, TaskId first, TaskId end);

/// Plans the map tasks of one stage. Only the root lists the inputs. A resumed run keeps its tasks,
/// and reassigns them to the ranks.
class MapPlanner {
 public:
  /// `checkpoint` may be null.
  MapPlanner(Communicator& communicator, const MemoryBudget& budget, BlockStore& store,
             const JobConfig& config, const StagePlan& stage_plan, const Checkpoint* checkpoint)
      : communicator_(communicator),
        budget_(budget),
        store_(store),
        config_(config),
        stage_plan_(stage_plan),
        checkpoint_(checkpoint) {}

  /// Collective. The root passes each input's listing to `check_listing`.
  MapPlan make_plan(const std::function<void(const InputListing&)>& check_listing);

 private:
  struct InputPlan;

  void add_input(MapPlan& plan, const std::function<void(const InputListing&)>& check_listing);
  InputPlan load_or_start_input_plan(const InputListing& listing, const std::string& key) const;
  IndexSettings make_index_settings(const detail::Source& source, const InputPlan& plan) const;
  void plan_input_groups(const detail::Stage::Input& input, InputPlan& plan) const;
  std::uint64_t get_rank_cost(const std::vector<InputItem>& items) const;
  bool is_stealing() const;

  Communicator& communicator_;
  const MemoryBudget& budget_;
  BlockStore& store_;
  const JobConfig& config_;
  const StagePlan& stage_plan_;
  const Checkpoint* checkpoint_;
};

}  // namespace faro
