#pragma once

#include <faro/detail/combine/dense_aggregator.hpp>
#include <faro/detail/combine/hash_aggregator.hpp>

namespace faro::detail {

/// Holds the accumulators of a fold: in the DenseAggregator for small integer keys, and otherwise
/// in the HashAggregator. They are written to the task's output when `memory` is exhausted, and by
/// `drain`.
template <class Job>
class Aggregator {
 public:
  Aggregator(Job& job, Task& task, std::size_t memory)
      : hash_aggregator_(job, task, memory - get_dense_memory(task, memory)),
        dense_aggregator_(job, task, get_dense_memory(task, memory), hash_aggregator_) {}

  template <class SourceKey, class SourceItem>
  [[gnu::always_inline]] void add(const SourceKey& key, const SourceItem& item) {
    if constexpr (has_integer_keys) {
      if (dense_aggregator_.add(key, convert_to<ItemOf<Job>>(item))) return;
    }
    hash_aggregator_.add(key, item);
  }

  void drain() {
    if constexpr (has_integer_keys) dense_aggregator_.drain();
    hash_aggregator_.drain();
  }

 private:
  static constexpr bool has_integer_keys = key_dimension_count<KeyOf<Job>> > 0;

  struct NullAggregator {
    explicit NullAggregator(const auto&... /*arguments*/) {}
  };

  /// A key with a custom partition prefix cannot be an array index.
  static std::size_t get_dense_memory(const Task& task, std::size_t memory) {
    return has_integer_keys && task.partitioner != Partitioner::custom ? memory / 4 : 0;
  }

  HashAggregator<Job> hash_aggregator_;
  std::conditional_t<has_integer_keys, DenseAggregator<Job>, NullAggregator> dense_aggregator_;
};

}  // namespace faro::detail
