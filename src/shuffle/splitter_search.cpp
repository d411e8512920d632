#include "shuffle/splitter_search.hpp"

#include <algorithm>

#include "util/arithmetic.hpp"

namespace faro {
namespace {

/// The maximum distance of a splitter from its target, as a fraction of a partition's weight.
constexpr double relative_tolerance = 0.002;
constexpr std::size_t probes_per_interval = 8;
constexpr std::size_t min_probe_count = 128;
constexpr std::size_t max_probe_count = 1 << 17;

int get_max_round_count(int partition_count) {
  const bool has_probe_limit =
      probes_per_interval * static_cast<std::size_t>(partition_count) > max_probe_count;
  return has_probe_limit ? 32 : 12;
}

}  // namespace

SplitterSearch::SplitterSearch(int partition_count, std::uint64_t total_weight,
                               const KeyOrder& order, bool split_equal_keys)
    : partition_count_(partition_count),
      total_weight_(total_weight),
      order_(order),
      split_equal_keys_(split_equal_keys),
      open_weight_(total_weight_) {
  if (partition_count_ > 1 && total_weight_ > 0) open_intervals_ = {0};
}

std::uint64_t SplitterSearch::get_target_weight(int partition) const {
  return multiply_divide(total_weight_, static_cast<unsigned>(partition),
                         static_cast<unsigned>(partition_count_));
}

std::size_t SplitterSearch::find_probe_after(std::uint64_t weight) const {
  const auto next_probe =
      std::partition_point(known_probes_.begin(), known_probes_.end(),
                           [&](const Probe& probe) { return probe.end_weight <= weight; });
  return static_cast<std::size_t>(next_probe - known_probes_.begin());
}

std::vector<Splitter> SplitterSearch::propose_probes(const std::vector<SampledKey>& sample,
                                                     std::mt19937_64& generator) const {
  const std::size_t interval_count =
      round_count_ == 0 ? static_cast<std::size_t>(partition_count_) : open_intervals_.size();
  const double spacing = static_cast<double>(open_weight_) /
                         static_cast<double>(std::clamp(probes_per_interval * interval_count,
                                                        min_probe_count, max_probe_count));
  double weight_to_next_probe = std::uniform_real_distribution(0.0, spacing)(generator);

  std::vector<Splitter> proposals;
  auto interval = open_intervals_.begin();
  for (const SampledKey& sampled : sample) {
    interval = std::partition_point(interval, open_intervals_.end(), [&](std::size_t i) {
      return i < known_probes_.size() &&
             compare_splitters(known_probes_[i].position, sampled.position, order_) <= 0;
    });
    if (interval == open_intervals_.end()) break;
    if (*interval > 0 &&
        compare_splitters(sampled.position, known_probes_[*interval - 1].position, order_) <= 0)
      continue;
    weight_to_next_probe -= static_cast<double>(sampled.weight);
    if (weight_to_next_probe > 0) continue;
    weight_to_next_probe = spacing + std::fmod(weight_to_next_probe, spacing);
    if (proposals.empty() || compare_splitters(proposals.back(), sampled.position, order_) != 0)
      proposals.push_back(sampled.position);
  }
  return proposals;
}

void SplitterSearch::set_probes(std::vector<Splitter> proposals) {
  probes_ = std::move(proposals);
  std::stable_sort(probes_.begin(), probes_.end(), [&](const Splitter& a, const Splitter& b) {
    return compare_splitters(a, b, order_) < 0;
  });
  probes_.erase(std::unique(probes_.begin(), probes_.end(),
                            [&](const Splitter& a, const Splitter& b) {
                              return compare_splitters(a, b, order_) == 0;
                            }),
                probes_.end());
}

std::vector<std::uint64_t> SplitterSearch::compute_local_histogram(
    const std::vector<SampledKey>& sample) const {
  std::vector<std::uint64_t> weights;
  weights.reserve(2 * probes_.size());
  std::uint64_t cumulative_weight = 0;
  auto next = sample.begin();
  for (const Splitter& probe : probes_) {
    int comparison = 1;
    for (; next != sample.end() &&
           (comparison = compare_splitters(next->position, probe, order_)) < 0;
         ++next)
      cumulative_weight += next->weight;
    weights.push_back(cumulative_weight);
    for (; comparison == 0 && next != sample.end() &&
           compare_splitters(next->position, probe, order_) == 0;
         ++next)
      cumulative_weight += next->weight;
    weights.push_back(cumulative_weight);
  }
  return weights;
}

void SplitterSearch::refine_intervals(const std::vector<std::uint64_t>& weights) {
  const auto old_count = static_cast<std::ptrdiff_t>(known_probes_.size());
  for (std::size_t i = 0; i < probes_.size(); ++i)
    known_probes_.push_back({std::move(probes_[i]), weights[2 * i], weights[2 * i + 1]});
  probes_ = std::vector<Splitter>();  // Frees their memory before the merge allocates.
  std::inplace_merge(
      known_probes_.begin(), known_probes_.begin() + old_count, known_probes_.end(),
      [](const Probe& a, const Probe& b) { return a.start_weight < b.start_weight; });
  prune_probes();
  open_intervals_.clear();
  if (++round_count_ < get_max_round_count(partition_count_)) find_open_intervals();
}

bool SplitterSearch::is_hot_key(const Probe& probe) const {
  return !split_equal_keys_ && probe.end_weight - probe.start_weight >
                                   std::max(get_target_weight(1) / 2, total_weight_ / 100);
}

void SplitterSearch::prune_probes() {
  std::vector<bool> is_adjacent_to_target(known_probes_.size() + 1);
  for (int partition = 1; partition < partition_count_; ++partition) {
    const std::size_t next_probe = find_probe_after(get_target_weight(partition));
    is_adjacent_to_target[next_probe] = true;
    if (next_probe > 0) is_adjacent_to_target[next_probe - 1] = true;
  }
  std::size_t retained_count = 0;
  for (std::size_t i = 0; i < known_probes_.size(); ++i) {
    if (is_adjacent_to_target[i] || is_hot_key(known_probes_[i]))
      std::swap(known_probes_[retained_count++], known_probes_[i]);
  }
  known_probes_.resize(retained_count);
}

void SplitterSearch::find_open_intervals() {
  const auto max_error =
      static_cast<std::uint64_t>(relative_tolerance * static_cast<double>(get_target_weight(1)));
  open_weight_ = 0;
  for (int partition = 1; partition < partition_count_; ++partition) {
    const std::uint64_t target_weight = get_target_weight(partition);
    const std::size_t interval = find_probe_after(target_weight);
    const std::uint64_t start = interval > 0 ? known_probes_[interval - 1].end_weight : 0;
    const std::uint64_t end =
        interval < known_probes_.size() ? known_probes_[interval].start_weight : total_weight_;
    const bool has_converged =
        (interval > 0 && target_weight <= start + max_error) ||
        (interval < known_probes_.size() && end <= target_weight + max_error);
    if (has_converged || (!open_intervals_.empty() && open_intervals_.back() == interval)) continue;
    open_intervals_.push_back(interval);
    open_weight_ += end - start;
  }
}

std::vector<Splitter> SplitterSearch::get_splitters() const {
  const auto make_successor = [&](Splitter splitter) {
    if (split_equal_keys_) ++splitter.weight;
    if (!split_equal_keys_) splitter.segment = Splitter::after_all_segments;
    return splitter;
  };
  std::vector<Splitter> splitters;
  splitters.reserve(static_cast<std::size_t>(partition_count_));
  for (int partition = 1; partition < partition_count_ && !known_probes_.empty(); ++partition) {
    const std::uint64_t target_weight = get_target_weight(partition);
    const auto get_distance = [&](std::uint64_t weight) {
      return std::max(weight, target_weight) - std::min(weight, target_weight);
    };
    const std::size_t next = std::min(find_probe_after(target_weight), known_probes_.size() - 1);
    const Probe& probe = known_probes_[next];
    if (next > 0 &&
        get_distance(known_probes_[next - 1].end_weight) < get_distance(probe.start_weight)) {
      splitters.push_back(make_successor(known_probes_[next - 1].position));
    } else {
      splitters.push_back(get_distance(probe.start_weight) <= get_distance(probe.end_weight)
                              ? probe.position
                              : make_successor(probe.position));
    }
  }
  return splitters;
}

std::vector<HotKey> SplitterSearch::get_hot_keys() const {
  std::vector<HotKey> hot_keys;
  for (const Probe& probe : known_probes_) {
    if (is_hot_key(probe))
      hot_keys.push_back(
          {probe.position.key, static_cast<double>(probe.end_weight - probe.start_weight) /
                                   static_cast<double>(total_weight_)});
  }
  return hot_keys;
}

}  // namespace faro
