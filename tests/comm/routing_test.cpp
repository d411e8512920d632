#include <map>
#include <set>

#include "comm/message_batcher.hpp"
#include "comm/topology.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"

namespace routing_test {

TEST_CASE("a rank has at most one peer on each other node, for any node sizes") {
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    INFO("seed " << seed);
    Random random(seed);
    std::vector<int> node_ids(1 + random.next_below(30));
    for (int& node_id : node_ids) node_id = static_cast<int>(random.next_below(1 + seed % 6));
    const auto get_node_id = [&](int rank) { return node_ids[static_cast<std::size_t>(rank)]; };
    const faro::Topology topology(node_ids);

    std::map<std::pair<int, int>, std::set<int>> peers;  // By rank and remote node.
    for (int source = 0; source < topology.get_rank_count(); ++source) {
      for (int destination = 0; destination < topology.get_rank_count(); ++destination) {
        int previous_kind = topology.has_equal_node_sizes() ? 0 : -1;
        for (int rank = source; rank != destination;) {
          const faro::Hop hop = topology.get_next_hop(rank, destination);
          // Ascending kinds exclude cycles and deadlocks.
          REQUIRE(std::exchange(previous_kind, static_cast<int>(hop.kind)) <
                  static_cast<int>(hop.kind));
          if (get_node_id(rank) != get_node_id(hop.rank)) {
            peers[{rank, get_node_id(hop.rank)}].insert(hop.rank);
            peers[{hop.rank, get_node_id(rank)}].insert(rank);
          }
          rank = hop.rank;
        }
      }
    }
    for (const auto& [rank_and_node, ranks] : peers) CHECK(ranks.size() == 1);
  }
}

TEST_CASE("MessageBatcher keeps the order of each peer's messages within its byte limit") {
  constexpr std::size_t max_bytes = 4096;
  using Messages = std::map<int, std::vector<std::pair<int, std::string>>>;  // By peer.
  Messages expected;
  Messages received;
  std::size_t pending_bytes = 0;
  std::size_t batch_count = 0;
  faro::MessageBatcher batcher(max_bytes, [&](int peer, auto prefix, auto suffix) {
    ++batch_count;
    faro::MessageBatcher::for_each_frame(std::string(prefix).append(suffix),
                                         [&](int destination, std::string_view message) {
                                           received[peer].emplace_back(destination, message);
                                           pending_bytes -= message.size();
                                         });
  });
  Random random(1);
  for (int destination = 0; destination < 2000; ++destination) {
    const auto peer = static_cast<int>(random.next_below(12));
    const std::string header = random.make_text("ab", 3);
    const std::string body = random.make_text("xyz", destination % 100 == 0 ? 9000 : 40);
    expected[peer].emplace_back(destination, header + body);
    pending_bytes += header.size() + body.size();
    batcher.add(peer, destination, header, body);
    REQUIRE(pending_bytes < max_bytes);
  }
  batcher.flush();
  CHECK((received == expected));
  CHECK(batch_count < 400);
}

}  // namespace routing_test
