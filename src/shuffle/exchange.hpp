#pragma once

#include <map>

#include "comm/communicator.hpp"
#include "shuffle/segment_stream.hpp"

namespace faro {

/// The partition ranges that `rank` sends, in order. It starts with those of the next rank and
/// wraps around, so that senders are spread over all receivers.
std::vector<PartitionRange> get_send_order(const Partitioning& partitioning, int rank,
                                           int rank_count);

/// Sends each partition's entries to the rank that reduces it.
///
/// A rank merges its runs while it sends them, so a receiver gets one run per segment. A rank's
/// local partitions bypass MPI: they are merged only when its reducer reads them. With few ranks,
/// the runs are instead sent in slices, and only their receiver merges them.
class Exchange {
 public:
  Exchange(Communicator& communicator, BlockStore& store, const MemoryBudget& budget,
           const Partitioning& partitioning, const KeyOrder& order)
      : communicator_(communicator),
        store_(store),
        budget_(budget),
        partitioning_(partitioning),
        order_(order) {}

  /// Collective. Drops the entries of each partition for which `is_partition_pending` is false.
  /// With a `topology`, the exchange is two-level.
  void run(std::vector<Segment> segments, const std::vector<bool>& is_partition_pending,
           const std::optional<Topology>& topology);

  /// The sorted entries of one of this rank's partitions. Open partitions in ascending order, and
  /// finish reading each before opening the next.
  std::unique_ptr<BlockSource> open_partition(int partition);

  std::uint64_t get_sent_bytes() const { return sent_bytes_; }

 private:
  /// A segment id, and the index of a run in that segment. Runs are in input order by this id.
  using RunId = std::pair<std::uint64_t, std::uint32_t>;

  /// Precedes the block in each message.
  struct BlockHeader {
    int partition;
    std::uint32_t run_index;
    std::uint64_t segment_id;
  };

  struct SliceTransfer {
    BlockHeader header;
    Run slice;
  };

  struct SegmentTransfer {
    std::uint64_t segment_id;
    PartitionRange range;
    std::unique_ptr<SegmentStream> stream;
  };

  PartitionRange get_local_range() const;
  SegmentTransfer make_transfer(const Segment& segment, PartitionRange range) const;
  void send_segment(SegmentTransfer transfer, const std::vector<bool>& is_partition_pending,
                    const Communicator::Send& send_message);
  /// Keeps the slices of the local partitions, and appends the others to `transfers`.
  void add_slices(const Segment& segment, const std::vector<bool>& is_partition_pending,
                  std::vector<SliceTransfer>& transfers);
  void send_blocks(BlockHeader header, BlockSource& blocks, const Communicator::Send& send_message);
  void store_block(BlockHeader header, std::string_view block);

  Communicator& communicator_;
  BlockStore& store_;
  const MemoryBudget& budget_;
  const Partitioning& partitioning_;
  const KeyOrder& order_;
  std::vector<SegmentTransfer> local_transfers_;
  std::map<int, std::map<RunId, Run>> received_runs_;  // By partition.
  std::uint64_t sent_bytes_ = 0;
};

}  // namespace faro
