#pragma once

#include <vector>

namespace faro {

/// The hops of a two-level route, in order. A route may omit any of them.
enum class HopKind {
  to_gateway,      ///< Within the source's node. Only needed if the destination's node is smaller.
  between_nodes,   ///< Between two ranks that have the same index within their nodes.
  to_destination,  ///< Within the destination's node.
};

struct Hop {
  HopKind kind;
  int rank;
};

/// Groups ranks into nodes, and defines routes on which a rank exchanges messages with at most one
/// rank of each other node. Nodes may have any sizes, and their ranks need not be consecutive.
class Topology {
 public:
  /// `node_ids` has one element per rank, which is equal for the ranks of one node.
  explicit Topology(const std::vector<int>& node_ids);
  /// Nodes of `ranks_per_node` consecutive ranks. The last node may have fewer.
  static Topology make_uniform(int rank_count, int ranks_per_node);

  int get_rank_count() const { return static_cast<int>(locations_.size()); }
  int get_node_count() const { return static_cast<int>(node_ranks_.size()); }
  /// The number of ranks on the node of `rank`.
  int get_node_size(int rank) const { return static_cast<int>(get_node_ranks(rank).size()); }
  bool has_equal_node_sizes() const;

  /// Where `rank` sends a message for `destination`.
  Hop get_next_hop(int rank, int destination) const;

 private:
  struct Location {
    std::size_t node_index;
    std::size_t local_index;
  };

  const Location& get_location(int rank) const {
    return locations_[static_cast<std::size_t>(rank)];
  }
  const std::vector<int>& get_node_ranks(int rank) const {
    return node_ranks_[get_location(rank).node_index];
  }

  std::vector<Location> locations_;  // By rank.
  std::vector<std::vector<int>> node_ranks_;
};

}  // namespace faro
