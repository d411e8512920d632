#pragma once

#include <faro/detail/job/stage.hpp>

#include "engine/config.hpp"
#include "sort/key_order.hpp"

namespace faro {

/// The decisions that are fixed before a stage starts. They are the same on every rank.
struct StagePlan {
  const detail::Stage& stage;
  int index = 0;
  detail::Partitioner partitioner = detail::Partitioner::range;
  int partition_count = 0;  ///< 0 for a map-only stage.
  KeyOrder order{};

  /// The name of one of this stage's records in a checkpoint.
  std::string make_checkpoint_key(std::string_view kind,
                                  std::optional<std::size_t> number = {}) const;
};

/// Throws UsageError if the configuration does not suit the stage.
StagePlan make_stage_plan(const detail::Stage& stage, int index, const JobConfig& config);

}  // namespace faro
