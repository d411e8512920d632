#pragma once

#include <faro/detail/combine/dense_key_mapper.hpp>
#include <faro/detail/combine/hash_aggregator.hpp>
#include <faro/detail/util/pages.hpp>
#include <faro/detail/util/prefetch.hpp>

namespace faro::detail {

/// Holds the accumulators of small integer keys or tuples of them, such as bins and ids, in an
/// array indexed by key. Other keys go to the HashAggregator, and the array grows to include them
/// if they are dense. An aggregator is drained before keys move out of it, so a key's accumulators
/// are written in input order.
template <class Job>
class DenseAggregator {
 public:
  DenseAggregator(Job& job, Task& task, std::size_t memory, HashAggregator<Job>& hash_aggregator)
      : job_(job),
        task_(task),
        hash_aggregator_(hash_aggregator),
        max_array_bytes_(memory / 2),
        heap_(task.record_limit) {
    heap_.set_limit(memory / 2);
    // Scalar keys start with an array, because a few large outliers would make every reevaluation
    // reject one.
    if constexpr (std::integral<Key>) {
      if (get_max_cell_count() > 0)
        allocate_cells(key_mapper_.widen_to_include({std::bit_floor(get_max_cell_count()) - 1}));
    }
  }

  /// Returns false if the array has no cell for `key`, which must then be hashed.
  template <class SourceType>
  bool add(const SourceType& key, const ItemOf<Job>& item) {
    const Point point = KeyMapper::make_point(key);
    if (!has_cell(point)) {
      record_miss(point);
      if (!has_cell(point)) return false;
    }
    ++hit_count_;
    const std::size_t cell_index = key_mapper_.get_cell_index(point);
    if (can_defer && exceeds_cache_) {
      defer_fold(cell_index, item);
    } else if constexpr (!MayOwnHeap<Item>) {
      fold_item(cell_index, item);
    } else if (const HeapUsage<HeapScan::copy> usage(item); !usage.is_partial) {
      fold_item(cell_index, item, usage.bytes);
    } else {
      Item copy = item;
      fold_item(cell_index, copy, reload_item(copy));
    }
    return true;
  }

  void drain() {
    fold_pending();
    write_cells();
    task_.metrics.output_records += hit_count_ - std::exchange(reported_hit_count_, hit_count_);
  }

 private:
  using Key = KeyOf<Job>;
  using Item = ItemOf<Job>;
  using KeyMapper = DenseKeyMapper<Key>;
  using Point = typename KeyMapper::Point;
  using Cell = std::optional<ValueOf<Job>>;
  using Cells = std::vector<Cell, PageAllocator<Cell>>;

  /// Whether items are cheap to queue while their cells are prefetched.
  static constexpr bool can_defer = SmallTriviallyCopyable<Item>;
  static constexpr std::size_t max_pending_count = can_defer ? 256 : 0;
  static constexpr std::size_t max_cells_per_key = 16;
  /// Below this ratio, branch mispredictions cost more than the array saves.
  static constexpr std::uint64_t min_hits_per_miss = 4;

  void fold_item(std::size_t cell_index, const Item& item, std::size_t item_bytes = 0) {
    Cell& cell = cells_[cell_index];
    bool must_drain = false;
    if (cell) [[likely]] {
      must_drain = heap_.track_fold(cell_index, *cell, item_bytes, [&] {
        fold_into(*cell, item, job_, [&] { return key_mapper_.make_key(cell_index); });
      });
    } else {
      cell = make_accumulator(job_, item);
      must_drain = heap_.add_accumulator(cell_index, *cell);
    }
    if (must_drain) [[unlikely]]
      write_cells();
  }

  [[gnu::noinline]] void write_cells() {
    Sink& sink = task_.get_output();
    for (std::size_t cell_index = 0; cell_index < cells_.size(); ++cell_index) {
      if (!cells_[cell_index]) continue;
      const Key key = key_mapper_.make_key(cell_index);
      write_accumulator<Job>(
          *cells_[cell_index], task_, sink, [&] { return key; },
          [&](Buffer& out) { encode<Key, key_form<Job>>(out, key); });
      cells_[cell_index].reset();
    }
    heap_.clear();
  }

  void defer_fold(std::size_t cell_index, const Item& item) {
    prefetch_to_l2(&cells_[cell_index]);
    pending_[pending_count_] = {cell_index, item};
    if (++pending_count_ == max_pending_count) [[unlikely]]
      fold_pending();
  }

  [[gnu::noinline]] void fold_pending() {
    for (std::size_t i = 0, count = std::exchange(pending_count_, 0); i < count; ++i)
      fold_item(pending_[i].first, pending_[i].second);
  }

  bool has_cell(const Point& point) const { return !cells_.empty() && key_mapper_.contains(point); }

  void record_miss(const Point& point) {
    for (std::size_t i = 0; i < point.size(); ++i) missed_bits_[i] |= point[i];
    ++miss_count_;
    if (--misses_until_reevaluation_ == 0) [[unlikely]]
      reevaluate_layout();
  }

  [[gnu::noinline]] void reevaluate_layout() {
    const KeyMapper widened = key_mapper_.widen_to_include(std::exchange(missed_bits_, {}));
    if (widened.size() <= get_max_cell_count()) {
      allocate_cells(widened);
    } else if (!cells_.empty() && hit_count_ < min_hits_per_miss * miss_count_) {
      release_cells();
      reevaluation_interval_ *= 2;  // Exponential backoff limits reallocations.
    }
    misses_until_reevaluation_ = reevaluation_interval_;
  }

  std::size_t get_max_cell_count() const {
    return std::min(
        max_array_bytes_ / sizeof(Cell),
        std::max(cache_resident_bytes / sizeof(Cell), max_cells_per_key * hash_aggregator_.size()));
  }

  void allocate_cells(const KeyMapper& key_mapper) {
    release_cells();
    hash_aggregator_.drain();
    key_mapper_ = key_mapper;
    cells_.resize(key_mapper.size());
    exceeds_cache_ = cells_.size() * sizeof(Cell) > cache_resident_bytes;
  }

  void release_cells() {
    drain();
    cells_ = Cells();
    hit_count_ = reported_hit_count_ = miss_count_ = 0;
  }

  Job& job_;
  Task& task_;
  HashAggregator<Job>& hash_aggregator_;
  std::size_t max_array_bytes_;
  HeapTracker heap_;
  KeyMapper key_mapper_;
  Cells cells_;  // Empty, or of size `key_mapper_.size()`.
  bool exceeds_cache_ = false;
  std::array<std::pair<std::size_t, Item>, max_pending_count> pending_{};
  std::size_t pending_count_ = 0;
  std::uint64_t hit_count_ = 0;
  std::uint64_t reported_hit_count_ = 0;
  std::uint64_t miss_count_ = 0;
  std::uint64_t reevaluation_interval_ = 1024;
  std::uint64_t misses_until_reevaluation_ = reevaluation_interval_;
  Point missed_bits_{};  // The bitwise OR of the keys missed since the last reevaluation.
};

}  // namespace faro::detail
