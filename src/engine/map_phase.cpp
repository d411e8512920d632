#include "engine/map_phase.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "comm/collectives.hpp"
#include "io/output_layout.hpp"
#include "sort/sort_buffer.hpp"
#include "util/check.hpp"

namespace faro {
namespace {

using Wait = MapTaskQueue::Wait;

constexpr std::size_t temporary_number_size = 16;

InputOptions with_record_limit(InputOptions options, const MemoryBudget& budget) {
  options.record_limit = budget.get_record_limit();
  return options;
}

}  // namespace

MapPhase::MapPhase(Communicator& communicator, const MemoryBudget& budget, BlockStore& store,
                   const JobConfig& config, const StagePlan& stage_plan, MapPlan& plan,
                   TaskExecutor& executor, PhaseTimer& timer, Sampler* sampler,
                   std::uint64_t skipped_count)
    : communicator_(communicator),
      budget_(budget),
      store_(store),
      config_(config),
      stage_plan_(stage_plan),
      stage_(stage_plan.stage),
      plan_(plan),
      executor_(executor),
      timer_(timer),
      sampler_(sampler),
      options_(with_record_limit(config.input, budget)),
      input_(communicator, stage_, plan, options_, skipped_count) {
  for (const MapPlan::Group& group : plan.groups) expected_bytes_ += group.cost;
  expected_bytes_ /= static_cast<std::uint64_t>(communicator.size());
}

MapResult MapPhase::run() {
  const double initial_wait_seconds = communicator_.get_wait_seconds();
  queue_.emplace(communicator_, store_, plan_, stage_, options_, config_.schedule);
  for (;;) {
    std::optional<MapTask> task = std::exchange(deferred_task_, {});
    if (!task) task = queue_->acquire_task(Wait::until_finished);
    if (!task) break;
    if (const auto saved = plan_.saved_batches.find(task->id); saved != plan_.saved_batches.end()) {
      load_batch(start_batch(saved->first, saved->second));
    } else if (plan_.is_checkpointed(task->id)) {
      continue;  // It is loaded with the first task of its batch.
    } else if (!is_skipped(*task)) {
      run_batch(std::move(*task));
    } else if (segment_end_ == task->id) {
      segment_end_ = task->end_id;
    }
  }
  queue_->close();
  result_.metrics.steal_count = queue_->get_steal_count();
  MapResult result = finish();
  result.metrics.idle_seconds = communicator_.get_wait_seconds() - initial_wait_seconds;
  return result;
}

MapResult MapPhase::restore(std::vector<MapBatch> batches) {
  std::vector<TaskGroup> segments;
  for (const MapBatch& batch : batches) {
    if (batch.segment == batch.first) segments.emplace_back();
    segments.back().cost += batch.size + 1;
  }
  assign_groups(segments, communicator_.size());
  auto next_segment = segments.begin();
  for (MapBatch& batch : batches) {
    if (batch.segment == batch.first) ++next_segment;
    batch.rank = std::prev(next_segment)->rank;
    if (batch.rank == communicator_.rank()) load_batch(batch);
  }
  return finish();
}

MapResult MapPhase::finish() {
  for (MapPlan::Input& input : plan_.inputs) input.decoded_files->close_all();
  for (const std::vector<MapBatch>& batches :
       all_gather(communicator_, std::exchange(result_.batches, {})))
    result_.batches.insert(result_.batches.end(), batches.begin(), batches.end());
  std::sort(result_.batches.begin(), result_.batches.end(),
            [](const MapBatch& a, const MapBatch& b) { return a.first < b.first; });
  std::sort(result_.segments.begin(), result_.segments.end(),
            [](const Segment& a, const Segment& b) { return a.id < b.id; });
  return std::move(result_);
}

/// Dividing a group around files that cannot be split leaves empty tasks.
bool MapPhase::is_skipped(const MapTask& task) const {
  return task.ranges.empty() && plan_.groups[task.group_index].task_count > 1;
}

/// A rank maps scattered chunks of a stream, and draining the table after each would multiply the
/// shuffle. The order of the records cannot show in integer accumulators of a commutative combiner.
bool MapPhase::merges_any_chunks(std::size_t group_index) const {
  return plan_.groups[group_index].is_stream && stage_.has_integer_combiner &&
         !executor_.has_checkpoint();
}

bool MapPhase::continues_batch(const MapBatch& batch, const MapTask& task) const {
  const MapPlan::Group& group = plan_.groups[group_index_];
  if (plan_.groups[task.group_index].input_index != group.input_index ||
      plan_.is_checkpointed(task.id))
    return false;
  if (task.group_index == group_index_ && merges_any_chunks(group_index_)) return true;
  if (task.id != batch.end) return false;
  // A group limits the size of a part file, and the work that a killed job loses.
  if (executor_.has_checkpoint()) return task.group_index == group_index_ && !group.is_stream;
  return stage_.reduce ||
         (task.group_index == group_index_ && !(group.is_stream && config_.split_size));
}

void MapPhase::start_task(MapTask task, RunningTask& running_task) {
  timer_.begin_task();
  ++result_.metrics.task_count;
  group_index_ = task.group_index;
  // Each chunk after a stream's first gets a number beyond those of the plan.
  running_task.index = static_cast<int>(
      (get_chunk_number(task.id) * plan_.get_task_count() + get_task_index(task.id)) % (1U << 31));
  input_.start_task(std::move(task), running_task);
}

bool MapPhase::start_next_task(RunningTask& running_task, MapBatch& batch) {
  // The extent of a batch depends on timing, so it must not show in the records.
  const bool has_hooks = stage_.inputs[plan_.groups[group_index_].input_index].has_hooks;
  if (stage_.has_inexact_combiner || (!stage_.reduce && has_hooks)) return false;
  while ((deferred_task_ = queue_->acquire_task(merges_any_chunks(group_index_) ? Wait::for_chunk
                                                                                : Wait::never))) {
    if (!continues_batch(batch, *deferred_task_)) return false;
    batch.end = deferred_task_->end_id;
    if (is_skipped(*deferred_task_)) continue;
    start_task(*std::exchange(deferred_task_, {}), running_task);
    return true;
  }
  return false;
}

MapBatch MapPhase::start_batch(TaskId first, TaskId end) const {
  const bool continues_segment = stage_.reduce && segment_end_ == first;
  return {first, end, continues_segment ? result_.segments.back().id : first, 0,
          communicator_.rank()};
}

void MapPhase::run_batch(MapTask first_task) {
  MapBatch batch = start_batch(first_task.id, first_task.end_id);
  const detail::Stage::Input& input =
      stage_.inputs[plan_.groups[first_task.group_index].input_index];
  const std::unique_ptr<RunningTask> task =
      executor_.make_task(TaskKind::map, make_temporary_file_number(batch.first));
  start_task(std::move(first_task), *task);
  task->set_map_input([&] { return input_.open_next_split(); },
                      [&] { return start_next_task(*task, batch); });

  std::vector<Run> runs;
  // The runs of a combiner are sampled only when they are final.
  const auto store_run = [&](BlockSource& sorted, bool follows_previous_run) {
    if (runs.empty() || !follows_previous_run) runs.emplace_back();
    for (const std::string_view block : BlockRange(sorted)) {
      if (sampler_ != nullptr && !stage_.combine) sampler_->add(block, batch.segment);
      store_.append(runs.back(), block);
    }
  };
  SortBuffer run_buffer(budget_, expected_bytes_, stage_plan_.order, store_run);
  SortBuffer combiner_buffer(budget_, expected_bytes_, stage_plan_.order,
                             [&](BlockSource& sorted, bool /*follows_previous_run*/) {
                               stage_.combine(*task, sorted, run_buffer);
                             });
  if (stage_.reduce) {
    task->set_output(stage_.combine ? combiner_buffer : run_buffer);
  } else {
    task->open_stage_output();
  }
  input.map(*task);
  combiner_buffer.flush();
  run_buffer.flush();
  if (stage_.combine) {
    // A combiner that shrinks each run also shrinks their union.
    if (runs.size() > 1 && 2 * run_buffer.record_count < combiner_buffer.record_count) {
      limit_fan_in(runs, budget_.get_received_merge_bytes(), stage_plan_.order, store_);
      stage_.combine(
          *task,
          *merge(make_readers(std::exchange(runs, {})), stage_plan_.order, budget_.block_size),
          run_buffer);
      run_buffer.flush();
    }
    sample_runs(runs, batch.segment);
  }

  TaskResult result = task->finish();
  if (stage_.reduce) result.runs = std::move(runs);
  result =
      executor_.save_result(make_batch_key(stage_plan_, batch.first, batch.end), std::move(result));
  add_batch(batch, std::move(result.runs));
}

void MapPhase::load_batch(MapBatch batch) {
  communicator_.poll();
  TaskResult result = executor_.load_result(make_batch_key(stage_plan_, batch.first, batch.end));
  sample_runs(result.runs, batch.segment);
  add_batch(batch, std::move(result.runs));
}

void MapPhase::sample_runs(const std::vector<Run>& runs, TaskId segment) {
  for (std::size_t i = 0; sampler_ != nullptr && i < runs.size(); ++i) {
    BlockReader reader(runs[i]);
    for (const std::string_view block : BlockRange(reader)) {
      sampler_->add(block, segment);
      communicator_.poll();
    }
  }
}

void MapPhase::add_batch(MapBatch batch, std::vector<Run> runs) {
  if (batch.segment == batch.first) result_.segments.push_back({batch.segment, {}});
  FARO_CHECK(result_.segments.back().id == batch.segment);
  for (Run& run : runs) {
    batch.size += get_total_size(run);
    result_.segments.back().runs.push_back(std::move(run));
  }
  segment_end_ = batch.end;
  result_.batches.push_back(batch);
}

std::string make_temporary_file_number(TaskId first_task) {
  return fmt::format("@{:0{}x}", first_task, temporary_number_size);
}

void renumber_map_outputs(Outputs& outputs, const std::vector<MapBatch>& batches,
                          const std::string& directory) {
  const auto make_final_name = [&](std::string name) {
    const std::size_t start = name.rfind('@');
    const TaskId first = std::stoull(name.substr(start + 1, temporary_number_size), nullptr, 16);
    const auto number =
        std::partition_point(batches.begin(), batches.end(),
                             [&](const MapBatch& batch) { return batch.first < first; }) -
        batches.begin();
    if (number >= max_task_count)
      throw Error(
          fmt::format("a map phase cannot write more than {} sets of files", max_task_count));
    return name.replace(start, temporary_number_size + 1, fmt::format("{:05}", number));
  };
  for (TablePart& part : outputs.tables) part.file = make_final_name(part.file);
  for (OutputFile& file : outputs.files) {
    const std::filesystem::path temporary_path = directory + '/' + file.path;
    file.path = make_final_name(file.path);
    if (std::filesystem::exists(directory + '/' + file.path))
      throw Error("two stages write " + file.path + "; give their named outputs different names");
    std::filesystem::rename(temporary_path, directory + '/' + file.path);
  }
}

}  // namespace faro
