#include "shuffle/sample.hpp"

#include <algorithm>

namespace faro {

int compare_splitters(const Splitter& a, const Splitter& b, const KeyOrder& order) {
  if (const int by_key = order.compare_groups(a.key, b.key)) return by_key;
  if (a.segment != b.segment) return a.segment < b.segment ? -1 : 1;
  return static_cast<int>(a.weight > b.weight) - static_cast<int>(a.weight < b.weight);
}

void Sampler::add(std::string_view block, std::uint64_t segment) {
  for (const char *cursor = block.data(), *end = cursor + block.size(); cursor != end;) {
    const Entry entry = Entry::parse_at(cursor);
    cursor = entry.end();
    pending_weight_ += get_weight(entry);
    if (pending_weight_ >= stride_) [[unlikely]] {
      const std::uint64_t weight = pending_weight_ - pending_weight_ % stride_;
      pending_weight_ -= weight;
      store_sample(entry.key(), segment, weight);
    }
  }
}

void Sampler::store_sample(std::string_view key, std::uint64_t segment, std::uint64_t weight) {
  if (key.size() > max_bytes_ / 8) return;  // Skipping a key affects only the load balance.
  stored_samples_.push_back(
      {keys_.size(), static_cast<std::uint32_t>(key.size()), segment, weight});
  keys_.append(key);
  while (stored_samples_.size() > max_key_count_ ||
         keys_.size() + stored_samples_.size() * sizeof(SampledKey) > max_bytes_)
    downsample();
}

void Sampler::downsample() {
  stride_ *= 2;
  std::uint64_t carried_weight = 0;
  std::size_t retained_bytes = 0;
  for (StoredSample& stored : stored_samples_) {
    carried_weight += stored.weight;
    stored.weight = carried_weight - carried_weight % stride_;
    carried_weight -= stored.weight;
    if (stored.weight == 0) continue;
    std::memmove(keys_.data() + retained_bytes, keys_.data() + stored.key_offset, stored.key_size);
    stored.key_offset = std::exchange(retained_bytes, retained_bytes + stored.key_size);
  }
  pending_weight_ += carried_weight;
  keys_.truncate(retained_bytes);
  std::erase_if(stored_samples_, [](const StoredSample& stored) { return stored.weight == 0; });
}

std::vector<std::uint64_t> Sampler::sum_partition_weights(const Partitioning& partitioning,
                                                          const KeyOrder& order) const {
  std::vector<std::uint64_t> weights(static_cast<std::size_t>(partitioning.count));
  for (const StoredSample& stored : stored_samples_) {
    const int partition =
        partitioning.find_partition(keys_.view().substr(stored.key_offset, stored.key_size), order);
    weights.at(static_cast<std::size_t>(partition)) += stored.weight;
  }
  return weights;
}

std::vector<SampledKey> Sampler::finish(const KeyOrder& order, bool split_equal_keys) {
  const auto get_key = [&](const StoredSample& stored) {
    return keys_.view().substr(stored.key_offset, stored.key_size);
  };

  std::stable_sort(stored_samples_.begin(), stored_samples_.end(),
                   [&](const StoredSample& a, const StoredSample& b) {
                     const int comparison = order.compare_groups(get_key(a), get_key(b));
                     return comparison != 0 ? comparison < 0 : a.segment < b.segment;
                   });
  std::vector<SampledKey> sample;
  sample.reserve(stored_samples_.size());
  for (const StoredSample& stored : stored_samples_)
    sample.push_back(
        {{std::string(get_key(stored)), split_equal_keys ? stored.segment : 0}, stored.weight});
  if (!split_equal_keys) return sample;
  for (std::size_t i = 1; i < sample.size(); ++i) {
    const SampledKey& previous = sample[i - 1];
    Splitter& position = sample[i].position;
    if (position.segment == previous.position.segment &&
        order.compare_groups(position.key, previous.position.key) == 0) {
      position.weight = previous.position.weight + previous.weight;
    }
  }
  return sample;
}

}  // namespace faro
