#include <faro/faro.hpp>

#include <cmath>

#include "graphs/reader.hpp"

/// A PageRank in fixed point. Integer sums do not depend on the order, and so on the MPI ranks.
using FixedPointRank = std::int64_t;
constexpr double total_rank = 0x1p61;

/// Maps the sum that a node received in a round to its rank. It is known only after the round,
/// since the first round also finds the nodes that have no outgoing edge.
struct RankFunction {
  FixedPointRank base = 0;
  double scale = 0;

  FixedPointRank operator()(FixedPointRank received) const {
    return base + static_cast<FixedPointRank>(scale * static_cast<double>(received));
  }
};

/// A node's targets, and the sum that it last received. A node of high degree has several blocks.
template <class Node>
struct AdjacencyBlock {
  FixedPointRank received = 0;
  std::uint64_t degree = 0;
  std::vector<Node> targets;

  void serialize(auto& ar, unsigned /*version*/) { ar& received& degree& targets; }
};

template <class Node>
struct BuildAdjacency {
  using Key = Node;
  using Value = Node;
  using OutputValue = AdjacencyBlock<Node>;
  static constexpr std::size_t max_block_targets = 1024;
  graphs::EdgeListReader input;
  AdjacencyBlock<Node> block{};

  /// The target that is shuffled for a node that is declared without an edge.
  static constexpr auto no_target = [] {
    if constexpr (std::integral<Node>) {
      return std::numeric_limits<Node>::max();
    } else {
      return std::string_view("");
    }
  }();

  /// A name is an integer id only if the id prints as that name.
  static std::optional<std::uint64_t> parse_node_id(std::string_view name) {
    const bool is_canonical = name.front() > '0' || name == "0";
    return is_canonical ? faro::try_parse<std::uint64_t>(name) : std::nullopt;
  }

  static void write_edge(auto source, auto target, bool is_undirected, auto& out) {
    out.write(source, target);
    if (is_undirected && source != target) out.write(target, source);
  }

  void map(const graphs::Edge& edge, auto& out) {
    if constexpr (std::same_as<Node, faro::Text>) {
      write_edge(edge.source, edge.target, edge.is_undirected, out);
    } else {
      const std::optional<Node> source = parse_node_id(edge.source);
      if (edge.target.empty()) return out.write(*source, no_target);
      const Node target = parse_node_id(edge.target).value_or(no_target);
      if (source.value_or(no_target) != no_target && target != no_target)
        return write_edge(*source, target, edge.is_undirected, out);
      ++out.counter("_named edges");
    }
  }

  void reduce(const auto& source, auto targets, auto& out) {
    auto spooled_targets = out.template spool<Node>();
    for (const auto& target : targets) {
      if (target != no_target) spooled_targets.push_back(target);
    }
    block.degree = spooled_targets.size();
    if (block.degree == 0) return out.write(source, block);
    std::uint64_t remaining_count = spooled_targets.size();
    spooled_targets.for_each([&](const auto& target) {
      block.targets.emplace_back(target);
      if (--remaining_count > 0 && block.targets.size() < max_block_targets) return;
      out.write(source, block);
      block.targets.clear();
    });
  }
};

/// One round. Only the contributions are shuffled; the adjacency blocks stay on their MPI rank.
template <class Node>
struct PageRankIteration {
  using Key = Node;
  using Value = FixedPointRank;
  using OutputValue = AdjacencyBlock<Node>;
  RankFunction previous_function, next_function;
  AdjacencyBlock<Node> updated_block{};
  std::int64_t dangling_node_count = 0;
  FixedPointRank dangling_received = 0, change = 0;

  void map(const auto& /*node*/, const AdjacencyBlock<Node>& block, auto& out) {
    if (block.degree == 0) return;
    const FixedPointRank contribution =
        previous_function(block.received) / static_cast<FixedPointRank>(block.degree);
    for (const Node& target : block.targets) out.write(target, contribution);
  }

  void combine(FixedPointRank& sum, FixedPointRank contribution) { sum += contribution; }

  void reduce(const auto& node, auto contributions, auto blocks, auto& out) {
    const FixedPointRank received = faro::sum(contributions);
    if (blocks.empty() || blocks.front().degree == 0) {
      ++dangling_node_count;
      dangling_received += received;
    }
    if (blocks.empty()) return out.write(node, AdjacencyBlock<Node>{received, 0, {}});
    change += std::abs(next_function(received) - previous_function(blocks.front().received));
    for (const AdjacencyBlock<Node>& block : blocks) {
      updated_block = block;
      updated_block.received = received;
      out.write(node, updated_block);
    }
  }

  void reduce_cleanup(auto& out) {
    out.counter("_dangling nodes") += dangling_node_count;
    out.counter("_received by dangling nodes") += dangling_received;
    out.counter("_change") += change;
  }
};

template <class Node>
struct WriteRanks {
  using Key = Node;
  using Value = FixedPointRank;
  using OutputValue = double;
  RankFunction rank_function;

  void map(const auto& node, const AdjacencyBlock<Node>& block, auto& out) {
    out.write(node, rank_function(block.received));
  }
  void reduce(const auto& node, auto ranks, auto& out) {
    out.write(node, static_cast<double>(ranks.front()) / total_rank);
  }
};

struct PageRank {
  static constexpr auto description = "Computes the PageRank of each node in an edge list.";
  double damping = 0.85;
  double tolerance = 1e-10;
  static constexpr int default_max_rounds = 200;
  int rounds = 0;
  graphs::DialectOverrides overrides;

  void parameters(faro::Parameters& parameters) {
    parameters.add("damping", damping, "The probability of following an edge");
    parameters.add("tolerance", tolerance,
                   "Stop once the ranks' absolute changes in a round sum to less than this");
    parameters.add("rounds", rounds,
                   "Stop after this many rounds, even without convergence; with 0, fail after 200");
    parameters.add("undirected", overrides.undirected,
                   "Whether each edge counts in both directions (default: as the file declares)");
    parameters.add("source_column", overrides.source_column,
                   "The column of the source node, from 1; 0 detects it");
    parameters.add("target_column", overrides.target_column,
                   "The column of the target node, from 1; 0 detects it");
  }

  template <class Node>
  void run_iterations(faro::Flow& flow, faro::Dataset<Node, AdjacencyBlock<Node>> blocks) const {
    const auto get_counter = [&](const char* counter) {
      return static_cast<double>(flow.counter(counter));
    };
    const double source_count = std::max(get_counter("reduce input groups"), 1.0);
    RankFunction rank_function{static_cast<FixedPointRank>(total_rank / source_count), 0};
    blocks = flow.run(PageRankIteration<Node>{rank_function, rank_function}, blocks,
                      faro::beside(blocks));

    const double node_count = std::max(get_counter("reduce input groups"), 1.0);
    const auto make_rank_function = [&](double dangling_rank) {
      return RankFunction{static_cast<FixedPointRank>(
                              ((1 - damping) * total_rank + damping * dangling_rank) / node_count),
                          damping};
    };
    rank_function = make_rank_function(total_rank / node_count * get_counter("_dangling nodes"));
    rank_function.scale *= source_count / node_count;  // Only sources had rank in round 1.

    const int max_rounds = rounds == 0 ? default_max_rounds : rounds;
    bool has_converged = false;
    for (int round = 1; round < max_rounds && !has_converged; ++round) {
      const RankFunction next_function = make_rank_function(
          static_cast<double>(rank_function.base) * get_counter("_dangling nodes") +
          rank_function.scale * get_counter("_received by dangling nodes"));
      blocks = flow.run(
          PageRankIteration<Node>{std::exchange(rank_function, next_function), next_function},
          blocks, faro::beside(blocks));
      has_converged = get_counter("_change") < tolerance * total_rank;
    }
    if (!has_converged) {
      const std::string message = "the ranks did not converge to the tolerance in " +
                                  std::to_string(max_rounds) + " rounds";
      if (rounds == 0)
        throw faro::Error(message + "; specify a higher -D rounds=N, or a higher -D tolerance");
      flow.note(message);
    }
    flow.write(WriteRanks<Node>{rank_function}, blocks);
  }

  void drive(faro::Flow& flow) const {
    if (!(damping >= 0 && damping <= 1) || rounds < 0)
      throw faro::UsageError("damping must be from 0 to 1, and rounds must not be negative");
    const auto [undirected, source_column, target_column] = overrides;
    if ((source_column == 0) != (target_column == 0) ||
        (source_column != 0 && source_column == target_column))
      throw faro::UsageError("source_column and target_column must be given together, and differ");

    auto integer_graph = flow.run(BuildAdjacency<std::uint64_t>{{overrides}}, flow.inputs());
    if (const std::int64_t missing_count = flow.counter(graphs::missing_entries_counter)) {
      throw faro::Error("the Matrix Market input has " + std::to_string(std::abs(missing_count)) +
                        (missing_count > 0 ? " fewer" : " more") +
                        " entries than its size line declares");
    }
    if (flow.counter("_named edges") == 0) return run_iterations(flow, std::move(integer_graph));
    integer_graph = {};
    const graphs::EdgeListReader reader{.overrides = overrides, .is_first_pass = false};
    run_iterations(flow, flow.run(BuildAdjacency<faro::Text>{reader}, flow.inputs()));
  }
};

int main(int argc, char** argv) { return faro::run<PageRank>(argc, argv); }
