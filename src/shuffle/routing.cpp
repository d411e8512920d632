#include "shuffle/routing.hpp"

namespace faro {

std::optional<Topology> choose_routing(Communicator& communicator, const RoutingOptions& options,
                                       std::uint64_t mean_partition_bytes) {
  // At 10 microseconds per message and 1 GB/s, a message of this size spends 13% on latency.
  constexpr std::uint64_t min_direct_message_bytes = 64 << 10;
  const int rank_count = communicator.size();
  const bool is_automatic = options.mode == ExchangeMode::automatic;
  const bool has_large_messages =
      mean_partition_bytes / static_cast<unsigned>(rank_count) >= min_direct_message_bytes;
  if (options.mode == ExchangeMode::direct || (is_automatic && has_large_messages))
    return std::nullopt;

  Topology topology = options.ranks_per_node
                          ? Topology::make_uniform(rank_count, *options.ranks_per_node)
                          : communicator.get_topology();
  const int node_count = topology.get_node_count();
  if (is_automatic && (node_count == 1 || node_count == rank_count)) return std::nullopt;
  return topology;
}

}  // namespace faro
