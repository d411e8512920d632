#include "engine/stage_runner.hpp"

#include <fmt/format.h>

#include "comm/collectives.hpp"
#include "engine/shared_keys.hpp"
#include "shuffle/exchange.hpp"

namespace faro {
namespace {

/// Fixes the partitions for all later resumes. Splitters refer to segments, so both are saved.
struct SavedShuffle {
  SplitterSet splitter_set;
  std::vector<MapBatch> batches;
  std::vector<std::uint64_t> partition_weights;

  void serialize(auto& ar, unsigned /*version*/) { ar& splitter_set& batches& partition_weights; }
};

std::uint64_t get_segment_bytes(const std::vector<Segment>& segments) {
  std::uint64_t bytes = 0;
  for (const Segment& segment : segments) {
    for (const Run& run : segment.runs) bytes += get_total_size(run);
  }
  return bytes;
}

void record_combine_strategy(const detail::Stage& stage, StageSummary& summary) {
  using detail::CombineStrategy;
  summary.combine_strategy = stage.combine_strategy;
  std::string_view reason = stage.slow_combine_reason;
  if (stage.combine_strategy == CombineStrategy::sorted_runs && !stage.combine)
    summary.combine_strategy = CombineStrategy::none;
  if (get_counter(summary.counters, pairwise_fallback_counter) > 0) {
    summary.combine_strategy = CombineStrategy::sorted_runs;
    if (reason.empty()) reason = "it wrote several values, or another key, for one pair of values";
  }
  if (reason.empty()) return;
  summary.notes.push_back(fmt::format(
      "the combiner ran on sorted runs, which is slower than a fold, because {}", reason));
}

bool uses_splitters(const StagePlan& plan) {
  return !plan.stage.beside && plan.partitioner == detail::Partitioner::range &&
         plan.partition_count > 1;
}

}  // namespace

StageResult StageRunner::run(const detail::Stage& stage) {
  const StagePlan plan = make_stage_plan(stage, stage_count_++, config_);
  timer_.set_stage_index(plan.index);
  timer_.begin_phase("plan");
  TaskExecutor executor(checkpoint_, staging_directory_, [&](TaskKind kind, std::string number) {
    return std::make_unique<RunningTask>(communicator_, budget_, *store_, config_,
                                         staging_directory_, plan, kind, std::move(number));
  });
  StageResult result;
  result.dataset = std::make_shared<detail::DatasetState>(detail::DatasetState{store_});
  MapPlan map_plan = plan_map_phase(plan, executor, result);
  if (stage.reduce) {
    run_map_reduce(plan, map_plan, executor, result);
  } else {
    run_map_only(plan, map_plan, executor, result);
  }

  result.outputs = std::move(executor.outputs);
  for (const Counters& counters : all_gather(communicator_, executor.counters))
    add_counters(result.summary.counters, counters);
  record_combine_strategy(stage, result.summary);
  detail::DatasetState& dataset = *result.dataset;
  std::vector<std::uint64_t> part_sizes(dataset.part_ranks.size());
  for (const auto& [index, blocks] : dataset.local_parts)
    part_sizes[static_cast<std::size_t>(index)] = get_total_size(blocks);
  dataset.part_sizes = communicator_.all_reduce_sum(part_sizes);
  dataset.local_record_count = static_cast<std::uint64_t>(
      get_counter(executor.counters, stage.reduce ? reduce_output_counter : map_output_counter));

  const bool has_variable_tasks =
      std::any_of(stage.inputs.begin(), stage.inputs.end(),
                  [](const auto& input) { return !input.source->has_fixed_tasks(); });
  if (stage.beside) {
    dataset.stable_part_count = stage.beside->stable_part_count;
  } else if (config_.schedule == Schedule::stealing && has_variable_tasks) {
    if (!stage.reduce) dataset.stable_part_count = config_.reducers.value_or(1);
    if (uses_splitters(plan)) dataset.stable_part_count = plan.partition_count;
  }
  return result;
}

MapPlan StageRunner::plan_map_phase(const StagePlan& plan, TaskExecutor& executor,
                                    StageResult& result) {
  MapPlan map_plan = MapPlanner(communicator_, budget_, *store_, config_, plan, checkpoint_)
                         .make_plan(callbacks_.check_listing);
  for (const MapPlan::Input& input : map_plan.inputs) {
    const InputListing& listing = input.listing;
    add_counters(executor.counters, listing.counters);
    result.summary.notes.insert(result.summary.notes.end(), listing.notes.begin(),
                                listing.notes.end());
    if (listing.split_size == 0) continue;
    std::uint64_t split_count = 0;
    for (const MapPlan::Group& group : map_plan.groups)
      split_count += 1 + (group.is_stream ? group.cost / input.chunk_size : 0);
    if (std::cmp_less(split_count, communicator_.size())) {
      callbacks_.note(fmt::format(
          "{} of {} ranks will be idle in the map phase, because the input has too few splits; a "
          "smaller {} makes more",
          communicator_.size() - static_cast<int>(split_count), communicator_.size(),
          config_.names.split_size));
    }
  }
  return map_plan;
}

MapResult StageRunner::run_map_phase(const StagePlan& plan, MapPlan& map_plan,
                                     TaskExecutor& executor, Sampler* sampler,
                                     const std::vector<MapBatch>& saved_batches) {
  timer_.begin_phase("map", map_plan.get_pending_bytes());
  MapPhase phase(communicator_, budget_, *store_, config_, plan, map_plan, executor, timer_,
                 sampler, skipped_count_);
  MapResult result = saved_batches.empty() ? phase.run() : phase.restore(saved_batches);
  renumber_map_outputs(executor.outputs, result.batches, staging_directory_);
  for (std::size_t i = 0; i < map_plan.inputs.size(); ++i) {
    for (const InputItem& dependency : map_plan.inputs[i].listing.dependencies)
      plan.stage.inputs[i].source->check_unchanged(dependency);
  }

  // Each rank has applied the limit to its own records; it also applies to their sum.
  skipped_count_ += communicator_.all_reduce_sum(
      static_cast<std::uint64_t>(get_counter(executor.counters, skipped_records_counter)));
  if (skipped_count_ > config_.input.max_bad_records) {
    throw Error(fmt::format("{} records are bad, and {} allows {}; without it, the first is shown",
                            skipped_count_, config_.names.max_bad_records,
                            config_.input.max_bad_records));
  }
  return result;
}

void StageRunner::run_map_only(const StagePlan& plan, MapPlan& map_plan, TaskExecutor& executor,
                               StageResult& result) {
  MapResult mapped = run_map_phase(plan, map_plan, executor, nullptr, {});
  result.schedule_metrics = mapped.metrics;
  if (plan.stage.output != nullptr) return;
  detail::DatasetState& dataset = *result.dataset;
  auto segment = mapped.segments.begin();
  for (const MapBatch& batch : mapped.batches) {
    if (batch.rank == communicator_.rank()) {
      dataset.local_parts[static_cast<int>(dataset.part_ranks.size())] =
          std::move(segment++->runs.front());
    }
    dataset.part_ranks.push_back(batch.rank);
  }
}

void StageRunner::run_map_reduce(const StagePlan& plan, MapPlan& map_plan, TaskExecutor& executor,
                                 StageResult& result) {
  const detail::Stage& stage = plan.stage;
  const std::string key = plan.make_checkpoint_key("shuffle");
  const bool is_checkpointed = executor.is_checkpointed(key);
  const bool writes_each_record = stage.output != nullptr && !stage.reduces_groups;
  const bool split_equal_keys =
      uses_splitters(plan) && !stage.groups_keys && (writes_each_record || stage.get_shared_key);
  // Partitions whose boundaries may fall between equal keys have equal weights.
  const bool needs_weights = plan.partition_count > communicator_.size() && !split_equal_keys &&
                             !stage.beside && communicator_.size() > 1;
  SavedShuffle shuffle;
  std::optional<Sampler> sampler;
  if (is_checkpointed) {
    shuffle = deserialize_from_string<SavedShuffle>(
        communicator_.broadcast([&] { return checkpoint_->load(key); }));
    for (const MapBatch& batch : shuffle.batches) {
      const std::string batch_key = make_batch_key(plan, batch.first, batch.end);
      if (!checkpoint_->contains(batch_key))
        checkpoint_->throw_unusable("is corrupt: " + batch_key + " is missing");
    }
  } else if (uses_splitters(plan) || needs_weights) {
    const auto partitions_per_rank =
        static_cast<std::size_t>(plan.partition_count / communicator_.size());
    sampler.emplace(std::max<std::size_t>(1 << 14, 512 * partitions_per_rank),
                    std::max<std::size_t>(budget_.get_key_sample_bytes(), 1 << 20));
  }
  MapResult mapped =
      run_map_phase(plan, map_plan, executor, sampler ? &*sampler : nullptr, shuffle.batches);
  result.schedule_metrics = mapped.metrics;

  timer_.begin_phase("splitters");
  if (sampler && uses_splitters(plan)) {
    shuffle.splitter_set = choose_splitters(communicator_, *sampler, plan.partition_count,
                                            plan.order, split_equal_keys);
  }
  Partitioning partitioning =
      stage.beside ? *stage.beside->partitioning
                   : Partitioning{plan.partition_count, shuffle.splitter_set.splitters};
  if (sampler && needs_weights) {
    shuffle.partition_weights =
        communicator_.all_reduce_sum(sampler->sum_partition_weights(partitioning, plan.order));
  }
  sampler.reset();
  if (!shuffle.partition_weights.empty())
    partitioning.assign_by_weight(shuffle.partition_weights, communicator_.size());
  if (checkpoint_ != nullptr && !is_checkpointed && communicator_.is_root()) {
    shuffle.batches = mapped.batches;
    checkpoint_->save(key, serialize_to_string(shuffle));
  }
  for (const HotKey& hot_key : shuffle.splitter_set.hot_keys) {
    constexpr std::size_t max_text_size = 200;
    result.summary.hot_keys.push_back(
        {stage.format_key ? stage.format_key(hot_key.key).substr(0, max_text_size) : "",
         hot_key.weight_fraction});
  }
  std::map<int, Blocks> beside_parts;
  if (stage.beside) beside_parts = stage.beside->local_parts;
  if (stage.get_shared_key) {
    const std::map<int, std::string> shared_keys = find_shared_keys(stage, partitioning);
    beside_parts =
        copy_shared_records(communicator_, *store_, mapped.segments, partitioning, shared_keys);
  }
  run_reduce_phase(plan, std::move(mapped.segments), std::move(beside_parts), partitioning,
                   executor, result);
}

void StageRunner::run_reduce_phase(const StagePlan& plan, std::vector<Segment> segments,
                                   std::map<int, Blocks> beside_parts,
                                   const Partitioning& partitioning, TaskExecutor& executor,
                                   StageResult& result) {
  detail::DatasetState& dataset = *result.dataset;
  std::vector<bool> is_partition_pending;
  for (int partition = 0; partition < partitioning.count; ++partition) {
    is_partition_pending.push_back(!executor.is_checkpointed(
        plan.make_checkpoint_key("reduce", static_cast<std::size_t>(partition))));
    dataset.part_ranks.push_back(partitioning.get_owner(partition, communicator_.size()));
  }
  const auto pending_count = static_cast<std::uint64_t>(
      std::count(is_partition_pending.begin(), is_partition_pending.end(), true));
  const std::uint64_t mean_partition_bytes =
      communicator_.all_reduce_sum(get_segment_bytes(segments)) / is_partition_pending.size();
  const std::uint64_t pending_bytes = mean_partition_bytes * pending_count;
  if (pending_count == 0) segments.clear();

  timer_.begin_phase("exchange",
                     pending_bytes - pending_bytes / static_cast<unsigned>(communicator_.size()));
  Exchange exchange(communicator_, *store_, budget_, partitioning, plan.order);
  const std::optional<Topology> topology =
      choose_routing(communicator_, config_.routing, mean_partition_bytes);
  exchange.run(std::move(segments), is_partition_pending, topology);
  result.summary.is_exchange_two_level = topology.has_value();
  result.sent_bytes = exchange.get_sent_bytes();

  timer_.begin_phase("reduce", pending_bytes);
  const detail::Stage& stage = plan.stage;
  const auto reduce_partition = [&](int partition) {
    timer_.begin_task();
    const std::unique_ptr<RunningTask> task =
        executor.make_task(TaskKind::reduce, fmt::format("{:05}", partition));
    task->index = partition;
    task->set_partition(exchange.open_partition(partition),
                        std::make_unique<BlockReader>(std::move(beside_parts[partition])));
    task->open_stage_output();
    stage.reduce(*task);
    return task->finish();
  };
  std::vector<std::uint64_t> record_counts(dataset.part_ranks.size());
  bool preserves_keys = plan.partitioner == detail::Partitioner::range && !stage.same_group;
  for (std::size_t index = 0; index < dataset.part_ranks.size(); ++index) {
    if (dataset.part_ranks[index] != communicator_.rank()) continue;
    communicator_.poll();
    const auto partition = static_cast<int>(index);
    const std::string key = plan.make_checkpoint_key("reduce", index);
    TaskResult reduced = is_partition_pending[index]
                             ? executor.save_result(key, reduce_partition(partition))
                             : executor.load_result(key);
    record_counts[index] =
        static_cast<std::uint64_t>(get_counter(reduced.counters, reduce_input_counter));
    preserves_keys = preserves_keys && reduced.preserves_keys;
    if (stage.output == nullptr) dataset.local_parts[partition] = std::move(reduced.runs.front());
  }
  result.summary.partition_records = communicator_.all_reduce_sum(record_counts);
  if (communicator_.all_reduce_and(preserves_keys)) dataset.partitioning = partitioning;
}

}  // namespace faro
