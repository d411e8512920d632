#include "engine/stage_plan.hpp"

#include <fmt/format.h>

#include "engine/dataset.hpp"
#include "io/output_layout.hpp"

namespace faro {

using detail::Partitioner;

std::string StagePlan::make_checkpoint_key(std::string_view kind,
                                           std::optional<std::size_t> number) const {
  return number ? fmt::format("stage-{}-{}-{}", index, kind, *number)
                : fmt::format("stage-{}-{}", index, kind);
}

StagePlan make_stage_plan(const detail::Stage& stage, int index, const JobConfig& config) {
  StagePlan plan{stage, index};
  if (stage.output != nullptr)
    find_format(config.formats, config.format).validate(*stage.output, config.codec);
  if (!stage.reduce) return plan;

  plan.partition_count = stage.beside ? stage.beside->partitioning->count
                                      : stage.reducer_count.value_or(config.reducers.value_or(1));
  if (plan.partition_count < 1 || plan.partition_count > max_task_count) {
    throw Error(fmt::format("a job's `reducers` is {}, but must be from 1 to {}",
                            plan.partition_count, max_task_count));
  }
  if (stage.has_partitioner) plan.partitioner = Partitioner::custom;
  if (stage.output != nullptr) plan.partitioner = config.partitioner.value_or(plan.partitioner);
  if (plan.partition_count == 1) plan.partitioner = Partitioner::range;
  if (plan.partitioner == Partitioner::hash && (!stage.hash_preserves_groups || stage.beside)) {
    throw UsageError(config.names.partitioner +
                     " hash could send keys that this job groups together to different reducers");
  }
  plan.order = {get_key_prefix_size(plan.partitioner), stage.less, stage.same_group,
                stage.combine_strategy != detail::CombineStrategy::none};
  return plan;
}

}  // namespace faro
