#pragma once

#include "shuffle/segment_stream.hpp"

namespace faro {

/// Whether the runs of a segment should be sent without merging them first. That saves a pass over
/// the entries, but each receiver then merges the runs of all ranks, and each slice of a run ends
/// in a partly filled block.
bool should_slice_runs(const Segment& segment, int partition_count, int rank_count,
                       std::size_t block_size);

/// Cuts each run at the splitters, without copying. Returns each partition's slices in run order.
/// The blocks must be in memory.
std::vector<std::vector<Run>> slice_runs(const Segment& segment, const Partitioning& partitioning,
                                         const KeyOrder& order);

}  // namespace faro
