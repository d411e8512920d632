#pragma once

#include <faro/detail/job/source.hpp>

#include "comm/communicator.hpp"
#include "shuffle/partitioning.hpp"
#include "storage/block_store.hpp"

namespace faro {

/// A stage's output: one part per task of its last phase, each on the rank that produced it.
struct detail::DatasetState {
  std::shared_ptr<BlockStore> store;  ///< Keeps the store alive for the blocks.
  std::vector<int> part_ranks{};
  std::vector<std::uint64_t> part_sizes{};
  std::map<int, Blocks> local_parts{};
  /// Set if each part is sorted by key, and holds only the keys of its partition.
  std::optional<Partitioning> partitioning{};
  /// If work stealing has made the boundaries of the parts depend on timing, the number of parts
  /// that `stabilize_dataset` makes. Otherwise 0.
  int stable_part_count = 0;
  std::uint64_t local_record_count = 0;  ///< Not set by `stabilize_dataset`.
};

/// Collective: returns the same records in parts of equal size, if `stable_part_count` is not 0.
/// Only the data near the boundaries is copied.
std::shared_ptr<const detail::DatasetState> stabilize_dataset(
    Communicator& communicator, std::shared_ptr<const detail::DatasetState> dataset);

/// Calls `advance` with the size of each block that is read from `source`.
std::unique_ptr<BlockSource> report_progress(std::unique_ptr<BlockSource> source,
                                             std::function<void(std::uint64_t)> advance);

}  // namespace faro
