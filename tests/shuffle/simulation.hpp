// Runs the real splitter search and exchange plan for many ranks, in one process.
#pragma once

#include <cstdint>

enum class KeyDistribution { uniform, sorted, zipf, all_equal };

struct SimulationResult {
  int round_count = 0;
  double max_to_mean_ratio = 0;       ///< Of partition sizes, by the true key distribution.
  std::uint64_t splitter_bytes = 0;   ///< Received by each rank in total.
  std::uint64_t max_round_bytes = 0;  ///< Held by a rank at one time.
  int max_first_sender_count = 0;     ///< Ranks whose first send has one destination.
};

/// Each rank has one partition, and `sample_size` sampled keys.
SimulationResult simulate_shuffle(int ranks, std::size_t sample_size, KeyDistribution distribution);
