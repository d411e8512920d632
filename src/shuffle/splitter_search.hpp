#pragma once

#include <deque>
#include <random>

#include "shuffle/sample.hpp"

namespace faro {

struct HotKey {
  std::string key;         ///< Encoded.
  double weight_fraction;  ///< Fraction of the total weight.

  void serialize(auto& archive, unsigned /*version*/) { archive& key& weight_fraction; }
};

/// Finds splitters that give each partition the same weight, without gathering the ranks' samples.
///
/// A probe is a candidate splitter, and each splitter is in an interval between two probes. In each
/// round, the ranks propose a few probes per partition from the intervals that are still too wide,
/// and sum the sample weight before each probe. Intervals shrink geometrically, and traffic per
/// rank and round is proportional to the partition count. With very many partitions, the probes per
/// round are limited to bound memory, and there are more rounds. The state is identical on every
/// rank; the caller does the communication.
class SplitterSearch {
 public:
  SplitterSearch(int partition_count, std::uint64_t total_weight, const KeyOrder& order,
                 bool split_equal_keys);

  bool is_done() const { return open_intervals_.empty(); }
  int get_round_count() const { return round_count_; }

  /// Draws this round's probe proposals from one rank's sample.
  std::vector<Splitter> propose_probes(const std::vector<SampledKey>& sample,
                                       std::mt19937_64& generator) const;
  /// Sorts and deduplicates the proposals of all ranks.
  void set_probes(std::vector<Splitter> proposals);
  /// For each probe, one rank's cumulative weight, first excluding and then including the probe.
  std::vector<std::uint64_t> compute_local_histogram(const std::vector<SampledKey>& sample) const;
  /// Ends the round. `weights` is the sum of all ranks' histograms.
  void refine_intervals(const std::vector<std::uint64_t>& weights);

  std::vector<Splitter> get_splitters() const;
  /// Keys that cannot be split, and exceed both half a partition and 1% of the total weight.
  std::vector<HotKey> get_hot_keys() const;

 private:
  struct Probe {
    Splitter position;
    std::uint64_t start_weight = 0;
    std::uint64_t end_weight = 0;
  };

  std::uint64_t get_target_weight(int partition) const;
  /// The index of the first probe whose `end_weight` exceeds `weight`.
  std::size_t find_probe_after(std::uint64_t weight) const;
  bool is_hot_key(const Probe& probe) const;
  void prune_probes();
  void find_open_intervals();

  int partition_count_;
  std::uint64_t total_weight_;
  const KeyOrder& order_;
  bool split_equal_keys_;
  int round_count_ = 0;
  std::deque<Probe> known_probes_;           // Sorted. A deque grows without a second copy.
  std::vector<Splitter> probes_;             // This round's, sorted.
  std::vector<std::size_t> open_intervals_;  // Interval i ends at known_probes_[i].
  std::uint64_t open_weight_;
};

}  // namespace faro
