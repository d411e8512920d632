#pragma once

#include <faro/detail/combine/heap_usage.hpp>

#include <vector>

namespace faro::detail {

/// Tracks the heap memory of an aggregator's accumulators, in amortised constant time per item.
///
/// A shallow scan before and after each fold gives the exact growth of strings and containers. The
/// nested memory that it skips is assumed to grow by the size of each item, and is corrected by
/// deep scans. These are sampled with a probability that is inverse to their cost. Unexpected
/// growth earns credit for more scans, so fast-growing accumulators are scanned after every fold.
class HeapTracker {
 public:
  /// An accumulator is written as one record, so it must be drained before it can exceed
  /// `record_limit`.
  explicit HeapTracker(std::size_t record_limit) : max_accumulator_bytes_(record_limit / 2) {}

  std::size_t get_bytes() const { return bytes_; }
  void set_limit(std::size_t max_bytes) { max_bytes_ = max_bytes; }

  void clear() {
    bytes_ = large_container_bytes_ = growth_count_ = unchanged_count_ = 0;
    nested_heaps_.clear();
  }

  /// Adds a new accumulator, which `index` identifies. Returns true if a drain is required.
  template <class Value>
  bool add_accumulator(std::size_t index, const Value& accumulator) {
    if constexpr (MayOwnHeap<Value>) {
      const HeapUsage<HeapScan::shallow> usage(accumulator);
      bytes_ += usage.bytes;
      if (usage.is_partial) scan_nested_heap(get_nested_heap(index), accumulator, usage.bytes);
    }
    return MayOwnHeap<Value> && bytes_ > max_bytes_;
  }

  /// Calls `fold`, which combines an item with `item_bytes` of heap memory into `accumulator`.
  /// Returns true if a drain is required.
  template <class Value>
  bool track_fold(std::size_t index, const Value& accumulator, std::size_t item_bytes, auto fold) {
    if constexpr (MayOwnHeap<Value>) {
      std::size_t previous_bytes = HeapUsage<HeapScan::shallow>(accumulator).bytes;
      fold();
      const HeapUsage<HeapScan::shallow> usage(accumulator);
      std::size_t current_bytes = usage.bytes;
      unchanged_count_ += std::size_t{current_bytes == previous_bytes};
      if (current_bytes == previous_bytes && !usage.is_partial) [[likely]]
        return false;
      bytes_ += current_bytes - previous_bytes;
      if (usage.max_node_count >= min_large_node_count && current_bytes > previous_bytes &&
          add_large_container_growth(current_bytes - previous_bytes))
        return true;
      if (usage.is_partial) {
        NestedHeap& nested = get_nested_heap(index);
        previous_bytes += nested.bytes;
        nested.bytes += item_bytes;
        bytes_ += item_bytes;
        if (should_scan(nested.scan_cost)) scan_nested_heap(nested, accumulator, usage.bytes);
        current_bytes += nested.bytes;
      }
      return bytes_ > max_bytes_ ||
             (current_bytes > max_accumulator_bytes_ && current_bytes > previous_bytes);
    } else {
      fold();
      return false;
    }
  }

 private:
  static constexpr std::size_t min_large_node_count = 16;
  static constexpr std::size_t min_scan_cost = 16;
  /// The mean cost of the sampled scans, per item.
  static constexpr std::uint64_t sampled_cost_per_item = 2;
  static constexpr std::size_t growth_bytes_per_credit = 16;

  /// The part of an accumulator's memory that a shallow scan skips.
  struct NestedHeap {
    std::size_t bytes = 0;
    std::size_t scan_cost = min_scan_cost;
  };

  /// A search in a large set or map misses the cache many times. It is faster to drain small parts,
  /// which the reducer merges one key at a time, unless enough items are duplicates. The required
  /// ratio of duplicates to new items rises with the size, and is 1 at `break_even_bytes`. Returns
  /// true if a drain is faster.
  bool add_large_container_growth(std::size_t bytes) {
    constexpr std::size_t min_drained_bytes = 256 << 10;
    constexpr double break_even_bytes = 16 << 20;
    large_container_bytes_ += bytes;
    ++growth_count_;
    return large_container_bytes_ > min_drained_bytes &&
           static_cast<double>(unchanged_count_) * break_even_bytes <
               static_cast<double>(growth_count_) * static_cast<double>(large_container_bytes_);
  }

  NestedHeap& get_nested_heap(std::size_t index) {
    if (index >= nested_heaps_.size()) nested_heaps_.resize(index + 1);
    return nested_heaps_[index];
  }

  bool should_scan(std::size_t scan_cost) {
    if (scan_credit_ >= scan_cost) {
      scan_credit_ -= scan_cost;
      return true;
    }
    // A random sample cannot correlate with a periodic input. The fixed seed makes it reproducible.
    random_state_ = random_state_ * 6364136223846793005U + 1442695040888963407U;
    return (random_state_ >> 32) * scan_cost < sampled_cost_per_item << 32;
  }

  template <class Value>
  [[gnu::noinline]] void scan_nested_heap(NestedHeap& nested, const Value& accumulator,
                                          std::size_t shallow_bytes) {
    const HeapUsage<HeapScan::deep> usage(accumulator);
    const std::size_t nested_bytes = usage.bytes - shallow_bytes;
    if (nested_bytes > nested.bytes)
      scan_credit_ += (nested_bytes - nested.bytes) / growth_bytes_per_credit;
    bytes_ += nested_bytes - nested.bytes;
    nested = {nested_bytes, min_scan_cost + usage.scan_cost};
  }

  std::size_t max_accumulator_bytes_;
  std::size_t max_bytes_ = 0;
  std::size_t bytes_ = 0;
  std::size_t large_container_bytes_ = 0;
  std::size_t growth_count_ = 0;          // Of folds that extended a large set or map.
  std::size_t unchanged_count_ = 0;       // Of folds that allocated nothing.
  std::vector<NestedHeap> nested_heaps_;  // By accumulator index.
  std::size_t scan_credit_ = 0;
  std::uint64_t random_state_ = 0;
};

}  // namespace faro::detail
