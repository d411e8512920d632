#include "engine/input_index.hpp"

#include "comm/collectives.hpp"
#include "util/arithmetic.hpp"

namespace faro {
namespace {

using Access = InputItem::Access;

struct ProbeResult {
  InputItem item;
  bool needs_scan = false;

  void serialize(auto& ar, unsigned /*version*/) { ar& item& needs_scan; }
};

template <class Value>
using ByItem = std::map<std::uint32_t, Value>;

class Indexer {
 public:
  Indexer(Communicator& communicator, std::vector<InputItem>& items, const IndexSettings& settings,
          DecodedFiles& decoded_files)
      : communicator_(communicator),
        items_(items),
        settings_(settings),
        decoded_files_(decoded_files),
        remaining_cache_bytes_(settings.cache_bytes) {}

  void run() {
    const ByItem<ProbeResult> probes = map_items_to_ranks(settings_.item_indices, [&](auto index) {
      ProbeResult result{items_[index]};
      result.needs_scan = probe_access(result.item, settings_.options, settings_.converts_text);
      return result;
    });
    std::vector<std::uint32_t> indexed_items;
    std::vector<std::uint32_t> scanned_items;
    for (const auto& [index, probe] : probes) {
      if (probe.item.access != Access::stream || settings_.allows_streams)
        items_[index] = probe.item;
      if (probe.item.access == Access::indexed) indexed_items.push_back(index);
      if (probe.needs_scan) scanned_items.push_back(index);
    }
    if (indexed_items.empty()) return;

    // Each item's scans, in rank order, and the position of this rank's scan among them.
    ByItem<std::vector<RangeScan>> scans;
    ByItem<std::uint64_t> local_scan_indices;
    int rank = 0;
    for (ByItem<RangeScan>& rank_scans :
         all_gather(communicator_, scan_local_ranges(scanned_items))) {
      for (auto& [index, scan] : rank_scans) {
        if (rank == communicator_.rank() && scan.is_decoded)
          local_scan_indices[index] = scans[index].size();
        scans[index].push_back(std::move(scan));
      }
      ++rank;
    }
    const ByItem<SeekIndexResult> results = map_items_to_ranks(indexed_items, [&](auto index) {
      return build_seek_index(open_item(index), scans[index], get_seek_spacing(index));
    });
    for (const auto& [index, result] : results) {
      items_[index].decoded_size = result.index.decoded_size;
      items_[index].seek_index = serialize_to_string(result.index);
      decoded_files_.close_file(index);  // It was opened without the index.
      for (const AcceptedScan& scan : result.accepted_scans) {
        if (!local_scan_indices.contains(index) || local_scan_indices[index] != scan.scan_index)
          continue;
        for (auto& [offset, block] : cached_blocks_[index])
          decoded_files_.get_file(index).blocks[scan.decoded_offset + offset] = std::move(block);
      }
    }
  }

 private:
  /// Collective: calls `compute` for each item on one rank, and returns all results on all ranks.
  template <class Compute>
  auto map_items_to_ranks(const std::vector<std::uint32_t>& indices, Compute compute)
      -> ByItem<decltype(compute(indices.front()))> {
    ByItem<decltype(compute(indices.front()))> results;
    for (auto i = static_cast<std::size_t>(communicator_.rank()); i < indices.size();
         i += static_cast<std::size_t>(communicator_.size()))
      results[indices[i]] = compute(indices[i]);
    for (auto& remote_results : all_gather(communicator_, results)) results.merge(remote_results);
    return results;
  }

  CompressedFile open_item(std::uint32_t index) {
    const InputItem& item = items_[index];
    return {*find_codec_for_path(item.path), item.path, item.size,
            open_raw_file(item, [this](std::uint64_t /*size*/) { communicator_.poll(); })};
  }

  /// Every rank holds every index, so the number of points is limited.
  std::uint64_t get_seek_spacing(std::uint32_t index) const {
    const std::uint64_t max_point_count = (1 << 18) / settings_.item_indices.size() + 1;
    return std::max(settings_.max_seek_spacing, items_[index].get_cost() / max_point_count);
  }

  /// The items are laid end to end, and each rank scans an equal part of their compressed bytes.
  /// That is about the part that it will map, so it can use the data that it has decoded.
  ByItem<RangeScan> scan_local_ranges(const std::vector<std::uint32_t>& indices) {
    std::uint64_t total_size = 0;
    for (const std::uint32_t index : indices) total_size += items_[index].size;
    const auto get_boundary = [&](int rank) {
      return multiply_divide(total_size, static_cast<unsigned>(rank),
                             static_cast<unsigned>(communicator_.size()));
    };
    ByItem<RangeScan> scans;
    std::uint64_t item_start = 0;
    for (const std::uint32_t index : indices) {
      const std::uint64_t item_end = item_start + items_[index].size;
      const std::uint64_t begin = std::max(get_boundary(communicator_.rank()), item_start);
      const std::uint64_t end = std::min(get_boundary(communicator_.rank() + 1), item_end);
      if (begin < end) scans[index] = scan_item(index, begin - item_start, end - item_start);
      item_start = item_end;
    }
    return scans;
  }

  RangeScan scan_item(std::uint32_t index, std::uint64_t begin, std::uint64_t end) {
    DecodedFile& file = decoded_files_.get_file(index);
    // Full blocks go to the store's huge pages, and their slots are reused for the map output.
    const std::size_t block_size = settings_.cache_block_size;
    std::uint64_t offset = 0;
    Buffer pending;
    const auto store_pending = [&] {
      file.add_bytes(offset, pending.view(), block_size);
      offset += pending.size();
      pending.clear();
    };
    const auto cache_bytes = [&](std::string_view bytes) {
      bytes = bytes.substr(0, remaining_cache_bytes_);
      remaining_cache_bytes_ -= bytes.size();
      while (!bytes.empty()) {
        const std::size_t size = std::min(bytes.size(), block_size - pending.size());
        pending.append(bytes.substr(0, size));
        bytes.remove_prefix(size);
        if (pending.size() == block_size) store_pending();
      }
    };
    RangeScan scan = scan_range(open_item(index), begin, end, get_seek_spacing(index), cache_bytes);
    store_pending();
    cached_blocks_[index] = std::move(file.blocks);
    return scan;
  }

  Communicator& communicator_;
  std::vector<InputItem>& items_;
  const IndexSettings& settings_;
  DecodedFiles& decoded_files_;
  std::uint64_t remaining_cache_bytes_;
  ByItem<DecodedBlocks> cached_blocks_;  // With offsets from the start of this rank's scan.
};

}  // namespace

void index_items(Communicator& communicator, std::vector<InputItem>& items,
                 const IndexSettings& settings, DecodedFiles& decoded_files) {
  if (!settings.item_indices.empty()) Indexer(communicator, items, settings, decoded_files).run();
}

}  // namespace faro
