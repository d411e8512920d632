#include "shuffle/segment_stream.hpp"

#include <algorithm>

namespace faro {
namespace {

/// The part of a run that may hold entries of a range of partitions.
class RunRangeReader final : public BlockSource {
 public:
  RunRangeReader(const Run& run, PartitionRange range, const SplitterScanner& scanner)
      : partitioning_(scanner.partitioning),
        order_(scanner.order),
        first_partition_(range.first),
        reader_(select_blocks(run, range, scanner)) {}

  std::string_view next() override {
    std::string_view block = reader_.next();
    if (std::exchange(has_started_, true)) return block;
    while (!block.empty()) {
      const Entry entry = Entry::parse_at(block.data());
      if (partitioning_.compare_to_splitter(entry.key(), first_partition_, order_) >= 0)
        return block;
      block.remove_prefix(static_cast<std::size_t>(entry.end() - block.data()));
    }
    return reader_.next();
  }

 private:
  static Blocks select_blocks(const Run& run, PartitionRange range,
                              const SplitterScanner& scanner) {
    const auto begin =
        range.first == 0 ? run.begin() : scanner.find_first_block_from(run, range.first, false);
    const auto end = range.last == scanner.partitioning.count
                         ? run.end()
                         : scanner.find_first_block_from(run, range.last, true);
    return {begin == run.begin() ? begin : begin - 1, end};
  }

  const Partitioning& partitioning_;
  const KeyOrder& order_;
  int first_partition_;
  BlockReader reader_;
  bool has_started_ = false;
};

std::string_view find_last_key(std::string_view block) {
  Entry entry = Entry::parse_at(block.data());
  while (entry.end() != block.data() + block.size()) entry = Entry::parse_at(entry.end());
  return entry.key();
}

}  // namespace

Run::const_iterator SplitterScanner::find_first_block_from(const Run& run, int partition,
                                                           bool skip_ties) const {
  Buffer read_buffer;
  return std::partition_point(run.begin(), run.end(), [&](const auto& block) {
    const int comparison = partitioning.compare_to_splitter(
        Entry::parse_at(block->read(read_buffer).data()).key(), partition, order);
    return comparison < 0 || (comparison == 0 && skip_ties);
  });
}

bool SplitterScanner::do_ties_precede(int partition) const {
  const Splitter* const splitter = partitioning.get_lower_splitter(partition);
  return splitter != nullptr && segment_id < splitter->segment;
}

std::size_t SplitterScanner::skip_preceding_entries(std::string_view entries, int partition) const {
  constexpr std::size_t comparison_interval = 32;
  std::size_t skipped_bytes = 0;
  for (std::size_t size = 0, count = 1; size < entries.size(); ++count) {
    const Entry entry = Entry::parse_at(entries.data() + size);
    size = static_cast<std::size_t>(entry.end() - entries.data());
    if (count % comparison_interval != 0) continue;
    const int comparison = partitioning.compare_to_splitter(entry.key(), partition, order);
    if (comparison > 0 || (comparison == 0 && !do_ties_precede(partition))) break;
    skipped_bytes = size;
  }
  return skipped_bytes;
}

std::size_t SplitterScanner::count_preceding_bytes(std::string_view entries, int partition) {
  std::size_t size = skip_preceding_entries(entries, partition);
  while (size < entries.size()) {
    const Entry entry = Entry::parse_at(entries.data() + size);
    const int comparison = partitioning.compare_to_splitter(entry.key(), partition, order);
    if (comparison > 0) break;
    if (comparison == 0) {
      const Splitter& splitter = *partitioning.get_lower_splitter(partition);
      if (std::pair(segment_id, tied_weight) >= std::pair(splitter.segment, splitter.weight)) break;
      tied_weight += get_weight(entry);
    }
    size = static_cast<std::size_t>(entry.end() - entries.data());
  }
  return size;
}

SegmentStream::SegmentStream(const Segment& segment, PartitionRange range,
                             const Partitioning& partitioning, const KeyOrder& order,
                             std::size_t block_size)
    : partitioning_(partitioning),
      order_(order),
      scanner_{partitioning, order, segment.id},
      current_partition_(std::max(range.first - 1, 0)) {
  BlockSources readers;
  for (const Run& run : segment.runs)
    readers.push_back(std::make_unique<RunRangeReader>(run, range, scanner_));
  merged_runs_ = merge(std::move(readers), order, block_size);
}

BlockSource& SegmentStream::open_partition(int partition) {
  for (; current_partition_ < partition; ++current_partition_) {
    while (!next().empty()) {
    }
    const Splitter* lower_splitter = partitioning_.get_lower_splitter(current_partition_ + 1);
    const Splitter* upper_splitter = partitioning_.get_lower_splitter(current_partition_ + 2);
    if (upper_splitter == nullptr ||
        order_.compare_groups(lower_splitter->key, upper_splitter->key) != 0)
      scanner_.tied_weight = 0;
  }
  return *this;
}

std::string_view SegmentStream::next() {
  const bool is_last_partition = current_partition_ + 1 == partitioning_.count;
  if (remaining_.empty()) {
    remaining_ = merged_runs_->next();
    if (remaining_.empty()) return {};
    if (!is_last_partition) last_key_ = find_last_key(remaining_);
  }
  const bool is_within_partition =
      is_last_partition ||
      partitioning_.compare_to_splitter(last_key_, current_partition_ + 1, order_) < 0;
  const std::string_view block =
      is_within_partition ? remaining_
                          : remaining_.substr(0, scanner_.count_preceding_bytes(
                                                     remaining_, current_partition_ + 1));
  remaining_.remove_prefix(block.size());
  return block;
}

}  // namespace faro
