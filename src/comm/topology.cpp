#include "comm/topology.hpp"

#include <algorithm>
#include <map>

namespace faro {

Topology::Topology(const std::vector<int>& node_ids) {
  std::map<int, std::size_t> node_indexes;
  locations_.reserve(node_ids.size());
  for (const int node_id : node_ids) {
    const auto [node, is_new] = node_indexes.try_emplace(node_id, node_ranks_.size());
    std::vector<int>& ranks = is_new ? node_ranks_.emplace_back() : node_ranks_[node->second];
    ranks.push_back(get_rank_count());
    locations_.push_back({node->second, ranks.size() - 1});
  }
}

Topology Topology::make_uniform(int rank_count, int ranks_per_node) {
  std::vector<int> node_ids;
  node_ids.reserve(static_cast<std::size_t>(rank_count));
  for (int rank = 0; rank < rank_count; ++rank) node_ids.push_back(rank / ranks_per_node);
  return Topology(node_ids);
}

bool Topology::has_equal_node_sizes() const {
  return std::all_of(node_ranks_.begin(), node_ranks_.end(),
                     [&](const auto& ranks) { return ranks.size() == node_ranks_[0].size(); });
}

Hop Topology::get_next_hop(int rank, int destination) const {
  const auto [node_index, local_index] = get_location(rank);
  if (node_index == get_location(destination).node_index)
    return {HopKind::to_destination, destination};
  const std::vector<int>& remote_ranks = get_node_ranks(destination);
  if (local_index < remote_ranks.size()) return {HopKind::between_nodes, remote_ranks[local_index]};
  return {HopKind::to_gateway, node_ranks_[node_index][local_index % remote_ranks.size()]};
}

}  // namespace faro
