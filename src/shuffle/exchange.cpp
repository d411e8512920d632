#include "shuffle/exchange.hpp"

#include "shuffle/run_slices.hpp"
#include "util/check.hpp"

namespace faro {
namespace {

constexpr std::size_t max_blocks_in_flight = 8;
/// With more segments than this, their merges cannot all stay open, and a rank stores its local
/// partitions as if it had received them.
constexpr std::size_t max_open_segments = 8;

class BlockSourceReference final : public BlockSource {
 public:
  explicit BlockSourceReference(BlockSource& source) : source_(source) {}
  std::string_view next() override { return source_.next(); }

 private:
  BlockSource& source_;
};

}  // namespace

std::vector<PartitionRange> get_send_order(const Partitioning& partitioning, int rank,
                                           int rank_count) {
  std::vector<PartitionRange> ranges = {
      {partitioning.get_first_partition(rank + 1, rank_count), partitioning.count},
      {0, partitioning.get_first_partition(rank, rank_count)}};
  std::erase_if(ranges, [](PartitionRange range) { return range.first == range.last; });
  return ranges;
}

Exchange::SegmentTransfer Exchange::make_transfer(const Segment& segment,
                                                  PartitionRange range) const {
  return {segment.id, range,
          std::make_unique<SegmentStream>(segment, range, partitioning_, order_,
                                          store_.get_block_size())};
}

PartitionRange Exchange::get_local_range() const {
  return {partitioning_.get_first_partition(communicator_.rank(), communicator_.size()),
          partitioning_.get_first_partition(communicator_.rank() + 1, communicator_.size())};
}

void Exchange::run(std::vector<Segment> segments, const std::vector<bool>& is_partition_pending,
                   const std::optional<Topology>& topology) {
  FARO_CHECK(std::is_sorted(segments.begin(), segments.end(),
                            [](const Segment& a, const Segment& b) { return a.id < b.id; }));
  const int rank = communicator_.rank();
  const PartitionRange local_range = get_local_range();
  const bool keep_merges_open = segments.size() <= max_open_segments;

  std::vector<SegmentTransfer> transfers;
  std::vector<SliceTransfer> slice_transfers;
  for (Segment& segment : segments) {
    if (should_slice_runs(segment, partitioning_.count, communicator_.size(),
                          store_.get_block_size())) {
      add_slices(segment, is_partition_pending, slice_transfers);
      segment.runs.clear();
      continue;
    }
    limit_fan_in(segment.runs,
                 budget_.get_local_merge_bytes() / (keep_merges_open ? segments.size() : 1), order_,
                 store_);
    for (const PartitionRange range : get_send_order(partitioning_, rank, communicator_.size()))
      transfers.push_back(make_transfer(segment, range));
    if (local_range.first != local_range.last)
      (keep_merges_open ? local_transfers_ : transfers)
          .push_back(make_transfer(segment, local_range));
    segment.runs.clear();  // Each block is now freed as soon as it has been sent.
  }
  communicator_.all_to_all(
      max_blocks_in_flight * store_.get_block_size(),
      [&](const Communicator::Send& send_message) {
        for (SliceTransfer& transfer : slice_transfers) {
          BlockReader blocks(std::move(transfer.slice));
          send_blocks(transfer.header, blocks, send_message);
        }
        for (SegmentTransfer& transfer : transfers)
          send_segment(std::move(transfer), is_partition_pending, send_message);
      },
      [&](std::string_view message) {
        store_block(load<BlockHeader>(message.data()), message.substr(sizeof(BlockHeader)));
      },
      topology);
}

void Exchange::send_segment(SegmentTransfer transfer, const std::vector<bool>& is_partition_pending,
                            const Communicator::Send& send_message) {
  for (int partition = transfer.range.first; partition < transfer.range.last; ++partition) {
    if (!is_partition_pending[static_cast<std::size_t>(partition)]) continue;
    send_blocks({partition, 0, transfer.segment_id}, transfer.stream->open_partition(partition),
                send_message);
  }
}

void Exchange::add_slices(const Segment& segment, const std::vector<bool>& is_partition_pending,
                          std::vector<SliceTransfer>& transfers) {
  std::vector<std::vector<Run>> slices = slice_runs(segment, partitioning_, order_);
  const int rank = communicator_.rank();
  std::vector<PartitionRange> ranges = get_send_order(partitioning_, rank, communicator_.size());
  ranges.push_back(get_local_range());
  for (const PartitionRange range : ranges) {
    for (int partition = range.first; partition < range.last; ++partition) {
      if (!is_partition_pending[static_cast<std::size_t>(partition)]) continue;
      std::vector<Run>& runs = slices[static_cast<std::size_t>(partition)];
      for (std::uint32_t run_index = 0; run_index < runs.size(); ++run_index) {
        if (runs[run_index].empty()) continue;
        if (partitioning_.get_owner(partition, communicator_.size()) == rank) {
          received_runs_[partition][{segment.id, run_index}] = std::move(runs[run_index]);
        } else {
          transfers.push_back({{partition, run_index, segment.id}, std::move(runs[run_index])});
        }
      }
    }
  }
}

void Exchange::send_blocks(BlockHeader header, BlockSource& blocks,
                           const Communicator::Send& send_message) {
  const int owner = partitioning_.get_owner(header.partition, communicator_.size());
  for (const std::string_view block : BlockRange(blocks)) {
    communicator_.advance(block.size());
    if (owner == communicator_.rank()) {
      store_block(header, block);
    } else {
      send_message(owner, {reinterpret_cast<const char*>(&header), sizeof header}, block);
      sent_bytes_ += block.size();
    }
  }
}

void Exchange::store_block(BlockHeader header, std::string_view block) {
  store_.append(received_runs_[header.partition][{header.segment_id, header.run_index}], block);
}

std::unique_ptr<BlockSource> Exchange::open_partition(int partition) {
  std::map<RunId, Run> received_runs = std::move(received_runs_[partition]);
  received_runs_.erase(partition);
  BlockSources sources;
  auto next_run = received_runs.begin();
  const auto add_received_runs_before = [&](std::uint64_t segment_id) {
    std::vector<Run> runs;
    for (; next_run != received_runs.end() && next_run->first.first < segment_id; ++next_run)
      runs.push_back(std::move(next_run->second));
    limit_fan_in(runs, budget_.get_received_merge_bytes() / (local_transfers_.size() + 1), order_,
                 store_);
    for (auto& reader : make_readers(std::move(runs))) sources.push_back(std::move(reader));
  };
  for (const SegmentTransfer& transfer : local_transfers_) {
    add_received_runs_before(transfer.segment_id);
    sources.push_back(
        std::make_unique<BlockSourceReference>(transfer.stream->open_partition(partition)));
  }
  add_received_runs_before(Splitter::after_all_segments);
  // Small blocks leave the cache to the runs' current entries.
  constexpr std::size_t max_block_size = 16 << 10;
  return merge(std::move(sources), order_, std::min(store_.get_block_size(), max_block_size));
}

}  // namespace faro
