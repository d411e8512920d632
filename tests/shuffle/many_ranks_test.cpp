// Drives the real routing and splitter code for one rank of a simulated job of 131,072 ranks.
#include <malloc.h>

#include <cstdio>
#include <fstream>
#include <set>

#include "comm/two_level_router.hpp"
#include "shuffle/splitters.hpp"
#include "support/catch.hpp"
#include "util/file.hpp"
#include "util/serialization.hpp"

namespace many_ranks_test {

constexpr int rank_count = 131'072;
constexpr int ranks_per_node = 128;
constexpr std::uint64_t partition_weight = 1 << 30;

/// Measures how far the process's peak resident memory rises after construction.
class PeakMemoryMeter {
 public:
  PeakMemoryMeter() {
    malloc_trim(0);
    std::ofstream("/proc/self/clear_refs") << "5";  // Resets VmHWM.
    initial_mib_ = read_status_mib("VmRSS:");
  }
  double get_peak_mib() const { return read_status_mib("VmHWM:") - initial_mib_; }

 private:
  static double read_status_mib(std::string_view field) {
    const std::string status = faro::read_file("/proc/self/status");
    return std::stod(status.substr(status.find(field) + field.size())) / 1024;
  }

  double initial_mib_;
};

/// The keys are uniform, so that a key's value equals the total weight before it.
std::uint64_t get_weight_before(const faro::Splitter& splitter) {
  return faro::detail::load_big_endian<std::uint64_t>(splitter.key.data());
}

/// Replaces the 1.6 billion keys of all ranks' samples by a weighted sample, whose density
/// increases towards each partition boundary, where the later rounds draw their probes.
void draw_global_sample(std::vector<faro::SampledKey>& sample, std::mt19937_64& generator) {
  constexpr int level_count = 10;
  sample.resize(std::size_t{rank_count} * 2 * level_count, {{std::string(8, ' ')}});
  std::uint64_t start = 0;
  for (std::size_t index = 0; index < sample.size(); ++index) {
    const auto cell = static_cast<int>(index % (2 * level_count));
    const int level = std::max(1, std::min(cell, 2 * level_count - 1 - cell));
    faro::SampledKey& sampled = sample[index];
    sampled.weight = partition_weight >> (level_count + 1 - level);
    faro::detail::store_big_endian<std::uint64_t>(sampled.position.key.data(),
                                                  start + generator() % sampled.weight);
    start += sampled.weight;
  }
}

/// What all_gather returns when `proposals` are spread over all ranks.
std::vector<std::string> serialize_per_rank(const std::vector<faro::Splitter>& proposals) {
  std::vector<std::string> serialized;
  serialized.reserve(rank_count);
  for (std::ptrdiff_t rank = 0; rank < rank_count; ++rank) {
    const std::string bytes = faro::serialize_to_string(
        std::vector(proposals.begin() + rank * std::ssize(proposals) / rank_count,
                    proposals.begin() + (rank + 1) * std::ssize(proposals) / rank_count));
    serialized.push_back(bytes);  // A copy has no unused capacity.
  }
  return serialized;
}

void run_splitter_round(faro::SplitterSearch& search, const std::vector<faro::SampledKey>& sample,
                        std::mt19937_64& generator) {
  std::vector<std::string> gathered = serialize_per_rank(search.propose_probes(sample, generator));
  std::vector<faro::Splitter> proposals = faro::deserialize_proposals(std::move(gathered));
  std::vector<std::uint64_t> global_histogram;  // The proposals are sorted and distinct.
  global_histogram.reserve(2 * proposals.size());
  for (const faro::Splitter& proposal : proposals) {
    global_histogram.push_back(get_weight_before(proposal));
    global_histogram.push_back(get_weight_before(proposal) + 1);
  }
  search.set_probes(std::move(proposals));
  const std::vector<std::uint64_t> local_histogram = search.compute_local_histogram({});
  REQUIRE(local_histogram.size() == global_histogram.size());
  search.refine_intervals(global_histogram);
}

std::size_t count_peers(const faro::Topology& topology, int rank) {
  std::set<int> peers;
  for (int destination = 0; destination < topology.get_rank_count(); ++destination) {
    if (destination != rank) peers.insert(topology.get_next_hop(rank, destination).rank);
  }
  return peers.size();
}

/// Sends 1 GiB from rank 0, in one message per rank, and returns the number of batches.
std::size_t count_batches(const faro::Topology& topology, std::size_t hop_window_bytes) {
  std::size_t batch_count = 0;
  faro::MessageBatcher batcher(hop_window_bytes, [&](int, auto, auto) { ++batch_count; });
  const std::string body(partition_weight / rank_count, 'x');
  for (int destination = ranks_per_node; destination < rank_count; ++destination)
    batcher.add(topology.get_next_hop(0, destination).rank, destination, {}, body);
  batcher.flush();
  return batch_count;
}

TEST_CASE("one of 131,072 simulated ranks needs at most 2,048 peers and 64 MiB", "[.simulation]") {
  std::mt19937_64 generator(1);
  std::vector<faro::SampledKey> sample;
  draw_global_sample(sample, generator);
  const PeakMemoryMeter meter;
  const std::vector<faro::SampledKey> local_sample(16'384);
  const auto topology = faro::Topology::make_uniform(rank_count, ranks_per_node);

  const faro::KeyOrder order;
  faro::SplitterSearch search(rank_count, partition_weight * rank_count, order, false);
  while (!search.is_done()) {
    run_splitter_round(search, sample, generator);
    draw_global_sample(sample, generator);
  }
  std::uint64_t start = 0;
  std::uint64_t max_weight = 0;
  for (const faro::Splitter& splitter : search.get_splitters()) {
    const std::uint64_t end = get_weight_before(splitter);
    max_weight = std::max(max_weight, end - std::exchange(start, end));
  }
  max_weight = std::max(max_weight, partition_weight * rank_count - start);
  const double max_to_mean_ratio = static_cast<double>(max_weight) / partition_weight;

  std::size_t max_peer_count = 0;
  for (int rank = 0; rank < rank_count; rank += 1021)
    max_peer_count = std::max(max_peer_count, count_peers(topology, rank));
  constexpr std::size_t window_bytes = 8 * (256 << 10);  // For the largest default block size.
  const std::size_t batch_count =
      count_batches(topology, faro::TwoLevelRouter::get_hop_window_bytes(window_bytes));

  const double peak_mib = meter.get_peak_mib();
  std::printf("simulated: %zu peers, %zu batches, %d rounds, largest/mean %.4f, peak %.1f MiB\n",
              max_peer_count, batch_count, search.get_round_count(), max_to_mean_ratio, peak_mib);
  CHECK(max_peer_count <= 2048);
  CHECK(batch_count < rank_count / 8);
  CHECK(max_to_mean_ratio < 1.01);
  CHECK(peak_mib <= 64);
}

}  // namespace many_ranks_test
