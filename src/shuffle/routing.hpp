#pragma once

#include "comm/communicator.hpp"

namespace faro {

enum class ExchangeMode {
  automatic,  ///< Two-level if there are several nodes, and direct messages would be small.
  direct,     ///< Each rank sends to the owner of each partition.
  two_level,  ///< Each rank sends to one rank per node, which forwards within that node.
};

struct RoutingOptions {
  ExchangeMode mode = ExchangeMode::automatic;
  std::optional<int> ranks_per_node{};  ///< Overrides the detected nodes.
};

/// Collective. Returns the topology for a two-level exchange, or nothing for a direct one.
/// `mean_partition_bytes` is the map output of all ranks for one partition.
std::optional<Topology> choose_routing(Communicator& communicator, const RoutingOptions& options,
                                       std::uint64_t mean_partition_bytes);

}  // namespace faro
