#pragma once

#include "shuffle/partitioning.hpp"

namespace faro {

/// A position in this rank's sorted map output, and the weight that it represents.
struct SampledKey {
  Splitter position;
  std::uint64_t weight = 0;
};

/// Three-way comparison of two positions in the global sort order.
int compare_splitters(const Splitter& a, const Splitter& b, const KeyOrder& order);

/// Samples one key per `stride_` of weight from sorted runs, and doubles the stride whenever the
/// sample exceeds `max_key_count` or `max_bytes`.
class Sampler {
 public:
  Sampler(std::size_t max_key_count, std::size_t max_bytes)
      : max_key_count_(max_key_count), max_bytes_(max_bytes) {}

  void add(std::string_view block, std::uint64_t segment);

  /// Returns the sorted sample. With `split_equal_keys`, equal keys get distinct positions.
  std::vector<SampledKey> finish(const KeyOrder& order, bool split_equal_keys);

  std::vector<std::uint64_t> sum_partition_weights(const Partitioning& partitioning,
                                                   const KeyOrder& order) const;

 private:
  struct StoredSample {
    std::size_t key_offset;  // In `keys_`.
    std::uint32_t key_size;
    std::uint64_t segment;
    std::uint64_t weight;
  };

  void store_sample(std::string_view key, std::uint64_t segment, std::uint64_t weight);
  void downsample();

  std::size_t max_key_count_;
  std::size_t max_bytes_;
  std::vector<StoredSample> stored_samples_;
  Buffer keys_;
  std::uint64_t stride_ = 1;
  std::uint64_t pending_weight_ = 0;  // Weight not yet assigned to a sample.
};

}  // namespace faro
