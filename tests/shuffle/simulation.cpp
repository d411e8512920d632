#include "shuffle/simulation.hpp"

#include <cmath>
#include <numeric>

#include "shuffle/exchange.hpp"
#include "shuffle/splitter_search.hpp"

using namespace faro;

namespace {

constexpr double key_range = 0x1p52;
constexpr double zipf_word_count = 1e6;
constexpr std::uint64_t stride = 1 << 20;

/// The ranks' samples are regenerated in each round, since all of them would not fit in memory.
struct Population {
  int ranks;
  std::size_t sample_size;
  KeyDistribution distribution;

  double get_key_at_quantile(double quantile) const {
    if (distribution == KeyDistribution::zipf)
      return std::floor(std::pow(zipf_word_count, quantile));
    return distribution == KeyDistribution::all_equal ? 0 : std::floor(quantile * key_range);
  }

  /// The fraction of all the data that sorts before `key`.
  double get_fraction_before(double key) const {
    if (distribution == KeyDistribution::zipf) return std::log(key) / std::log(zipf_word_count);
    return distribution == KeyDistribution::all_equal ? std::min(key, 1.0) : key / key_range;
  }

  double get_fraction_before(const Splitter& splitter) const {
    const auto key = static_cast<double>(load_big_endian<std::uint64_t>(splitter.key.data()));
    const double key_fraction_per_rank =
        (get_fraction_before(key + 1) - get_fraction_before(key)) / ranks;
    const double within_rank =
        static_cast<double>(splitter.weight) / static_cast<double>(stride * sample_size) / ranks;
    return get_fraction_before(key) +
           key_fraction_per_rank * static_cast<double>(splitter.segment) +
           std::min(within_rank, key_fraction_per_rank);
  }

  /// Sorted independent draws. A real sample is evenly spaced over sorted runs, so it has less
  /// variance.
  std::vector<SampledKey> draw_sample(int rank) const {
    std::mt19937_64 random(static_cast<std::uint64_t>(rank) + 1'000'000);
    std::vector<double> positions(sample_size + 1);
    for (double& gap : positions) gap = std::exponential_distribution()(random);
    std::partial_sum(positions.begin(), positions.end(), positions.begin());
    std::vector<SampledKey> samples;
    samples.reserve(sample_size);
    for (std::size_t i = 0; i < sample_size; ++i) {
      const double quantile = distribution == KeyDistribution::sorted
                                  ? (rank + positions[i] / positions.back()) / ranks
                                  : positions[i] / positions.back();
      Splitter splitter{std::string(8, ' '), static_cast<std::uint32_t>(rank)};
      store_big_endian<std::uint64_t>(splitter.key.data(),
                                      static_cast<std::uint64_t>(get_key_at_quantile(quantile)));
      if (i > 0 && samples.back().position.key == splitter.key)
        splitter.weight = samples.back().position.weight + stride;
      samples.push_back({std::move(splitter), stride});
    }
    return samples;
  }
};

}  // namespace

SimulationResult simulate_shuffle(int ranks, std::size_t sample_size,
                                  KeyDistribution distribution) {
  const Population population{ranks, sample_size, distribution};
  const KeyOrder order;
  SplitterSearch search(ranks, stride * sample_size * static_cast<std::uint64_t>(ranks), order,
                        true);
  SimulationResult result;
  std::mt19937_64 random(1);
  while (!search.is_done()) {
    std::vector<Splitter> proposals;
    for (int rank = 0; rank < ranks; ++rank) {
      for (Splitter& splitter : search.propose_probes(population.draw_sample(rank), random))
        proposals.push_back(std::move(splitter));
    }
    // A packed probe and its two weights, and the framing of each rank's proposals.
    const std::uint64_t bytes =
        proposals.size() * (28 + 16) + 32 * static_cast<std::uint64_t>(ranks);
    result.splitter_bytes += bytes;
    result.max_round_bytes = std::max(result.max_round_bytes, bytes);
    search.set_probes(std::move(proposals));
    std::vector<std::uint64_t> weights = search.compute_local_histogram({});
    for (int rank = 0; rank < ranks; ++rank) {
      const std::vector<std::uint64_t> local_weights =
          search.compute_local_histogram(population.draw_sample(rank));
      std::transform(local_weights.begin(), local_weights.end(), weights.begin(), weights.begin(),
                     std::plus());
    }
    search.refine_intervals(weights);
  }
  result.round_count = search.get_round_count();

  const Partitioning partitioning{ranks, search.get_splitters()};
  std::vector<int> first_sender_counts(static_cast<std::size_t>(ranks));
  double begin_fraction = 0;
  for (int rank = 0; rank < ranks; ++rank) {
    const double end_fraction =
        rank + 1 < ranks
            ? population.get_fraction_before(*partitioning.get_lower_splitter(rank + 1))
            : 1;
    result.max_to_mean_ratio =
        std::max(result.max_to_mean_ratio, (end_fraction - begin_fraction) * ranks);
    begin_fraction = end_fraction;
    const int destination =
        partitioning.get_owner(get_send_order(partitioning, rank, ranks).front().first, ranks);
    result.max_first_sender_count =
        std::max(result.max_first_sender_count,
                 ++first_sender_counts.at(static_cast<std::size_t>(destination)));
  }
  return result;
}
