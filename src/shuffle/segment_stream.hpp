#pragma once

#include "shuffle/partitioning.hpp"
#include "sort/merge.hpp"

namespace faro {

/// A segment is a contiguous range of the input, held as its sorted runs in input order. Segment
/// ids ascend in input order, and break ties between equal keys of different segments.
struct Segment {
  std::uint64_t id = 0;
  std::vector<Run> runs;
};

/// Partitions `first` to `last` - 1.
struct PartitionRange {
  int first = 0;
  int last = 0;
};

/// Finds the splitters in the sorted entries of one segment.
struct SplitterScanner {
  const Partitioning& partitioning;
  const KeyOrder& order;
  std::uint64_t segment_id;
  std::uint64_t tied_weight = 0;  ///< Scanned so far in the key group of the current splitter.

  /// The first block whose first key is not less than that of the lower splitter of `partition`,
  /// or with `skip_ties`, is greater.
  Run::const_iterator find_first_block_from(const Run& run, int partition, bool skip_ties) const;
  /// Whether all of this segment's keys that equal that splitter's key precede the splitter.
  bool do_ties_precede(int partition) const;
  /// The size of the leading entries that precede the lower splitter of `partition`.
  std::size_t count_preceding_bytes(std::string_view entries, int partition);

 private:
  /// A lower bound of that size, for which only a few keys are compared.
  std::size_t skip_preceding_entries(std::string_view entries, int partition) const;
};

/// Merges a segment's runs over a range of partitions, and splits the merged stream at the
/// splitters. Runs are searched only for the two ends of the range, so the cost is not proportional
/// to run count times partition count.
class SegmentStream final : private BlockSource {
 public:
  /// The stream shares the blocks that it needs, and releases each once it is read.
  SegmentStream(const Segment& segment, PartitionRange range, const Partitioning& partitioning,
                const KeyOrder& order, std::size_t block_size);

  /// The entries of `partition`. Open partitions in ascending order; the entries of skipped
  /// partitions are dropped.
  BlockSource& open_partition(int partition);

 private:
  std::string_view next() override;

  const Partitioning& partitioning_;
  const KeyOrder& order_;
  SplitterScanner scanner_;
  std::unique_ptr<BlockSource> merged_runs_;
  int current_partition_;
  std::string_view remaining_;
  std::string_view last_key_;  // Of the block that contains `remaining_`.
};

}  // namespace faro
