#include "shuffle/partitioning.hpp"

#include <numeric>

#include "util/check.hpp"

namespace faro {
namespace {

/// The first partition of each rank, when partitions are assigned greedily up to `max_load`.
std::vector<int> assign_greedily(const std::vector<std::uint64_t>& weights,
                                 std::uint64_t max_load) {
  std::vector<int> first_partitions = {0};
  std::uint64_t load = 0;
  for (std::size_t partition = 0; partition < weights.size(); ++partition) {
    if (load > 0 && load + weights[partition] > max_load) {
      first_partitions.push_back(static_cast<int>(partition));
      load = 0;
    }
    load += weights[partition];
  }
  return first_partitions;
}

}  // namespace

int Partitioning::find_partition(std::string_view key, const KeyOrder& order) const {
  if (order.prefix != 0) return static_cast<int>(load_big_endian<std::uint32_t>(key.data()));
  const auto upper_splitter =
      std::partition_point(splitters.begin(), splitters.end(), [&](const Splitter& splitter) {
        const int comparison = order.compare_groups(splitter.key, key);
        return comparison < 0 ||
               (comparison == 0 && splitter.segment != Splitter::after_all_segments);
      });
  return static_cast<int>(upper_splitter - splitters.begin());
}

void Partitioning::assign_by_weight(std::vector<std::uint64_t> weights, int rank_count) {
  FARO_CHECK(std::ssize(weights) == count);
  for (std::uint64_t& weight : weights) ++weight;  // An empty partition still costs a file.
  // Binary search for the smallest feasible maximum load.
  std::uint64_t low = *std::max_element(weights.begin(), weights.end());
  for (std::uint64_t high = std::reduce(weights.begin(), weights.end()); low < high;) {
    const std::uint64_t middle = std::midpoint(low, high);
    const bool is_feasible = std::ssize(assign_greedily(weights, middle)) <= rank_count;
    (is_feasible ? high : low) = is_feasible ? middle : middle + 1;
  }
  first_partitions = assign_greedily(weights, low);
}

int Partitioning::get_owner(int partition, int rank_count) const {
  if (first_partitions.empty())
    return static_cast<int>(std::int64_t{partition} * rank_count / count);
  return static_cast<int>(
      std::upper_bound(first_partitions.begin(), first_partitions.end(), partition) -
      first_partitions.begin() - 1);
}

int Partitioning::get_first_partition(int rank, int rank_count) const {
  if (first_partitions.empty())
    return static_cast<int>((std::int64_t{rank} * count + rank_count - 1) / rank_count);
  return rank < std::ssize(first_partitions) ? first_partitions[static_cast<std::size_t>(rank)]
                                             : count;
}

}  // namespace faro
