#include "engine/dataset.hpp"

#include <numeric>

#include "util/arithmetic.hpp"

namespace faro {
namespace {

using namespace detail;

class ProgressBlockSource final : public BlockSource {
 public:
  ProgressBlockSource(std::unique_ptr<BlockSource> source,
                      std::function<void(std::uint64_t)> advance)
      : source_(std::move(source)), advance_(std::move(advance)) {}

  std::string_view next() override {
    const std::string_view block = source_->next();
    advance_(block.size());
    return block;
  }

 private:
  std::unique_ptr<BlockSource> source_;
  std::function<void(std::uint64_t)> advance_;
};

/// Each part is an item that only the rank that holds it can read.
class DatasetSource final : public Source {
 public:
  explicit DatasetSource(std::shared_ptr<const DatasetState> dataset)
      : dataset_(std::move(dataset)) {}

  InputListing list_items(const InputOptions& /*options*/) const override {
    InputListing listing;
    for (std::size_t part = 0; part < dataset_->part_ranks.size(); ++part) {
      listing.items.push_back({.path = "",
                               .size = dataset_->part_sizes[part],
                               .required_rank = dataset_->part_ranks[part]});
    }
    return listing;
  }

  bool is_splittable(const InputItem& /*item*/, const InputOptions& /*options*/) const override {
    return false;
  }

  bool has_fixed_tasks() const override { return dataset_->stable_part_count == 0; }
  const DatasetState* get_dataset() const override { return dataset_.get(); }

  std::unique_ptr<InputSplit> open_split(const InputItem& /*item*/, const InputRange& range,
                                         SplitContext& context) const override {
    auto split = std::make_unique<BlockSplit>();
    split->blocks = report_progress(
        std::make_unique<BlockReader>(dataset_->local_parts.at(static_cast<int>(range.item_index))),
        [&context](std::uint64_t size) { context.advance(size); });
    return split;
  }

 private:
  std::shared_ptr<const DatasetState> dataset_;
};

}  // namespace

std::shared_ptr<const DatasetState> stabilize_dataset(Communicator& communicator,
                                                      std::shared_ptr<const DatasetState> dataset) {
  const int part_count = dataset->stable_part_count;
  if (part_count == 0) return dataset;
  std::vector<std::uint64_t> old_offsets(dataset->part_sizes.size() + 1);
  std::partial_sum(dataset->part_sizes.begin(), dataset->part_sizes.end(), old_offsets.begin() + 1);
  // An entry belongs to the part that holds its offset in the concatenation of all entries.
  const auto get_part = [&](std::uint64_t offset) {
    return static_cast<int>(
        multiply_divide(offset, static_cast<unsigned>(part_count), old_offsets.back()));
  };
  auto stable = std::make_shared<DatasetState>(DatasetState{dataset->store});
  for (int part = 0; part < part_count; ++part) {
    stable->part_ranks.push_back(Partitioning{part_count}.get_owner(part, communicator.size()));
    if (stable->part_ranks.back() == communicator.rank()) stable->local_parts[part];
  }
  const auto get_rank = [&](std::uint64_t offset) {
    return stable->part_ranks[static_cast<std::size_t>(get_part(offset))];
  };

  std::map<std::uint64_t, Blocks> blocks_by_offset;
  Buffer read_buffer;
  const auto send_block = [&](const std::shared_ptr<const Block>& block, std::uint64_t offset,
                              const Communicator::Send& send) {
    if (get_part(offset) == get_part(offset + block->size() - 1) &&
        get_rank(offset) == communicator.rank())
      return blocks_by_offset[offset].push_back(block);
    for (std::string_view entries = block->read(read_buffer); !entries.empty();) {
      std::size_t size = 0;
      while (size < entries.size() && get_part(offset + size) == get_part(offset))
        size =
            static_cast<std::size_t>(Entry::parse_at(entries.data() + size).end() - entries.data());
      send(get_rank(offset), {reinterpret_cast<const char*>(&offset), sizeof offset},
           entries.substr(0, size));
      entries.remove_prefix(size);
      offset += size;
    }
  };
  communicator.all_to_all(
      8 * dataset->store->get_block_size(),
      [&](const Communicator::Send& send) {
        for (const auto& [part, blocks] : dataset->local_parts) {
          std::uint64_t offset = old_offsets[static_cast<std::size_t>(part)];
          for (const auto& block : blocks)
            send_block(block, std::exchange(offset, offset + block->size()), send);
        }
      },
      [&](std::string_view message) {
        dataset->store->append(blocks_by_offset[load<std::uint64_t>(message.data())],
                               message.substr(sizeof(std::uint64_t)));
      });

  std::vector<std::uint64_t> part_sizes(stable->part_ranks.size());
  for (const auto& [offset, blocks] : blocks_by_offset) {
    stable->local_parts[get_part(offset)].push_back(blocks.front());
    part_sizes[static_cast<std::size_t>(get_part(offset))] += blocks.front()->size();
  }
  stable->part_sizes = communicator.all_reduce_sum(part_sizes);
  return stable;
}

std::unique_ptr<BlockSource> report_progress(std::unique_ptr<BlockSource> source,
                                             std::function<void(std::uint64_t)> advance) {
  return std::make_unique<ProgressBlockSource>(std::move(source), std::move(advance));
}

std::unique_ptr<BlockSource> detail::read_local_parts(const DatasetState& dataset) {
  Blocks blocks;
  for (const auto& [index, part] : dataset.local_parts)
    blocks.insert(blocks.end(), part.begin(), part.end());
  return std::make_unique<BlockReader>(std::move(blocks));
}

std::uint64_t detail::get_local_record_count(const DatasetState& dataset) {
  return dataset.local_record_count;
}

std::shared_ptr<const Source> detail::make_dataset_source(
    std::shared_ptr<const DatasetState> dataset) {
  return std::make_shared<DatasetSource>(std::move(dataset));
}

}  // namespace faro
