#pragma once

#include <limits>
#include <string>

#include "sort/key_order.hpp"

namespace faro {

/// The weight of an entry, the unit of load balancing: about the size of its records as text.
inline std::uint64_t get_weight(const Entry& entry) {
  return std::uint64_t{entry.count} * (entry.key_size + 1) + entry.values_size;
}

/// A splitter is a partition boundary in the global sort order. An entry in the group of `key`
/// precedes it if its (segment id, weight offset in that group and segment) is smaller.
struct Splitter {
  static constexpr std::uint64_t after_all_segments = std::numeric_limits<std::uint64_t>::max();

  std::string key;
  std::uint64_t segment = 0;
  std::uint64_t weight = 0;

  void serialize(auto& archive, unsigned /*version*/) { archive& key& segment& weight; }
};

/// Maps keys to partitions, and partitions to the ranks that reduce them.
struct Partitioning {
  int count = 1;
  /// `splitters[p - 1]` is the lower bound of partition p; a partition without one is empty. Keys
  /// that have a partition prefix need no splitters.
  std::vector<Splitter> splitters{};
  /// Set by `assign_by_weight`. Otherwise each rank has an equal number of partitions.
  std::vector<int> first_partitions{};

  /// Negative if `key` precedes the lower bound of `partition`, positive if it follows it, and 0 if
  /// the splitter's segment and weight must break the tie.
  int compare_to_splitter(std::string_view key, int partition, const KeyOrder& order) const {
    if (partition == 0) return 1;
    if (order.prefix != 0) {
      return load_big_endian<std::uint32_t>(key.data()) < static_cast<std::uint32_t>(partition) ? -1
                                                                                                : 1;
    }
    const Splitter* splitter = get_lower_splitter(partition);
    return splitter == nullptr ? -1 : order.compare_groups(key, splitter->key);
  }

  const Splitter* get_lower_splitter(int partition) const {
    const auto index = static_cast<std::size_t>(partition - 1);
    return index < splitters.size() ? &splitters[index] : nullptr;
  }

  /// The partition of a key, for splitters that do not separate equal keys.
  int find_partition(std::string_view key, const KeyOrder& order) const;

  /// Assigns consecutive partitions to each rank, minimising the maximum weight per rank.
  void assign_by_weight(std::vector<std::uint64_t> weights, int rank_count);

  int get_owner(int partition, int rank_count) const;
  int get_first_partition(int rank, int rank_count) const;
};

}  // namespace faro
