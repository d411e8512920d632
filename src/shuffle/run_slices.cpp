#include "shuffle/run_slices.hpp"

#include <algorithm>

namespace faro {
namespace {

class BlockSlice final : public Block {
 public:
  BlockSlice(std::shared_ptr<const Block> owner, std::string_view bytes)
      : owner_(std::move(owner)), bytes_(bytes) {}

  std::string_view read(Buffer& /*read_buffer*/) const override { return bytes_; }
  std::size_t size() const override { return bytes_.size(); }
  bool is_in_memory() const override { return true; }

 private:
  std::shared_ptr<const Block> owner_;
  std::string_view bytes_;
};

std::string_view get_block_bytes(const Block& block) {
  Buffer unused;
  return block.read(unused);
}

/// A block index, and a byte offset in that block.
using RunPosition = std::pair<std::size_t, std::size_t>;

/// The position of the first entry that does not precede the lower splitter of `partition`.
RunPosition find_splitter(const Run& run, int partition, SplitterScanner& scanner) {
  auto block = scanner.find_first_block_from(run, partition, scanner.do_ties_precede(partition));
  for (block -= block == run.begin() ? 0 : 1; block != run.end(); ++block) {
    const std::string_view bytes = get_block_bytes(**block);
    const std::size_t offset = scanner.count_preceding_bytes(bytes, partition);
    if (offset < bytes.size()) return {static_cast<std::size_t>(block - run.begin()), offset};
  }
  return {run.size(), 0};
}

Run make_slice(const Run& run, RunPosition begin, RunPosition end) {
  Run slice;
  for (; begin < end; begin = {begin.first + 1, 0}) {
    const auto& block = run[begin.first];
    const std::string_view bytes =
        get_block_bytes(*block)
            .substr(0, begin.first == end.first ? end.second : block->size())
            .substr(begin.second);
    slice.push_back(bytes.size() == block->size() ? block
                                                  : std::make_shared<BlockSlice>(block, bytes));
  }
  return slice;
}

}  // namespace

bool should_slice_runs(const Segment& segment, int partition_count, int rank_count,
                       std::size_t block_size) {
  constexpr std::size_t max_received_run_count = 600;
  constexpr std::size_t min_blocks_per_slice = 2;
  std::uint64_t total_bytes = 0;
  for (const Run& run : segment.runs) {
    if (!std::all_of(run.begin(), run.end(), std::mem_fn(&Block::is_in_memory))) return false;
    total_bytes += get_total_size(run);
  }
  const std::size_t slice_count = segment.runs.size() * static_cast<std::size_t>(partition_count);
  return segment.runs.size() * static_cast<std::size_t>(rank_count) <= max_received_run_count &&
         total_bytes >= slice_count * min_blocks_per_slice * block_size;
}

std::vector<std::vector<Run>> slice_runs(const Segment& segment, const Partitioning& partitioning,
                                         const KeyOrder& order) {
  const auto partition_count = static_cast<std::size_t>(partitioning.count);
  std::vector<std::vector<Run>> slices(partition_count);
  // Equal keys are in run order, so each splitter's scanner continues from run to run.
  std::vector scanners(partition_count, SplitterScanner{partitioning, order, segment.id});
  for (const Run& run : segment.runs) {
    RunPosition begin;
    for (std::size_t next = 1; next <= partition_count; ++next) {
      const RunPosition end = next == partition_count
                                  ? RunPosition(run.size(), 0)
                                  : find_splitter(run, static_cast<int>(next), scanners[next]);
      slices[next - 1].push_back(make_slice(run, begin, end));
      begin = end;
    }
  }
  return slices;
}

}  // namespace faro
