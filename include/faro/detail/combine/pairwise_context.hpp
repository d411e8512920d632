// Runs a combiner with the signature of `reduce` as a fold, by passing it two values at a time.
// Most such combiners reduce a key's values to one, and then need no sort.
#pragma once

#include <faro/detail/combine/aggregator.hpp>
#include <faro/detail/job/shuffle_context.hpp>
#include <faro/values.hpp>

namespace faro::detail {

/// A group of two values, for iteration by Values.
template <class Key, class Value>
struct ValuePair {
  const Key& key;
  std::array<Value, 2> values;
  std::size_t index = 0;

  const Key& current_key() const { return key; }
  bool has_value() const { return index < values.size(); }
  const Value& value() const { return values[index]; }
  void next_value() { ++index; }
  bool next_key() {
    index = values.size();
    return false;
  }
};

/// Writes the records that the aggregator cannot hold directly to the shuffle.
template <class Job>
struct FallbackWriter {
  Task& task;
  ShuffleContext<Job> out;
  bool is_active = false;  ///< Once it is set, all records bypass the aggregator.

  [[gnu::noinline]] void write(const auto& key, const auto& value) {
    is_active = true;
    out.write(key, value);
  }
};

/// The `out` of the combiner. It captures the last value written with the group's key.
template <class Job>
class CaptureContext : public Context<Job> {
 public:
  using Key = KeyOf<Job>;
  using Value = ValueOf<Job>;

  std::optional<Value> captured_value;

  CaptureContext(const ArgumentType<Key>& key, FallbackWriter<Job>& fallback)
      : Context<Job>(fallback.task), key_(key), fallback_(fallback) {}

  template <class SourceKey, class SourceValue = NullWritable>
  void write(const SourceKey& key, const SourceValue& value = null) {
    if constexpr (check_record<Key, Value, SourceKey, SourceValue>()) {
      if (!is_group_key(key)) return fallback_.write(key, value);
      if (captured_value) fallback_.write(key_, *captured_value);
      captured_value = convert_to<Value>(value);
    }
  }

 private:
  bool is_group_key(const auto& key) const {
    if constexpr (String<Key>) {
      const std::string_view written_key = get_bytes(key);
      const std::string_view group_key = get_bytes(key_);
      return (written_key.data() == group_key.data() && written_key.size() == group_key.size()) ||
             written_key == group_key;
    } else if constexpr (std::integral<Key>) {
      return convert_number<Key>(key) == key_;
    } else {
      if (static_cast<const void*>(&key) == &key_) return true;
      thread_local Buffer encoded_keys;
      encoded_keys.clear();
      encode<Key, key_form<Job>>(encoded_keys, key);
      const std::size_t size = encoded_keys.size();
      encode<Key, key_form<Job>>(encoded_keys, key_);
      return encoded_keys.view().substr(0, size) == encoded_keys.view().substr(size);
    }
  }

  const ArgumentType<Key>& key_;
  FallbackWriter<Job>& fallback_;
};

/// Excludes variable-size values, which would be copied again for each pair.
template <class T>
concept CheapToCopy = SmallTriviallyCopyable<T> ||
    (get_fixed_size<T>().has_value() && sizeof(T) <= max_small_value_size);

/// A combiner with state may rely on seeing each key once, in order.
template <class Job, class Key = ArgumentType<KeyOf<Job>>>
concept CombinesWithoutState = std::is_empty_v<Job> ||
    requires(const Job job, const Key& key, Values<ValuePair<Key, ValueOf<Job>>> values,
             CaptureContext<Job>& out) {
  job.combine(key, values, out);
};

inline constexpr std::size_t max_copied_job_size = 256;

/// A new copy of the job sees a pair as a whole sorted run, so any combiner with state is correct
/// on it.
template <class Job>
concept CombinesOnCopies = !HasCombineCleanup<Job> && sizeof(Job) <= max_copied_job_size &&
                           (std::is_trivially_copyable_v<Job> || is_self_contained<Job>());

template <class Job>
concept CombinesInPairs =
    HasCombine<Job> && !Folds<Job> && !HasPartition<Job> && !HasUseCombiner<Job> &&
    CheapToCopy<ValueOf<Job>> && (CombinesWithoutState<Job> || CombinesOnCopies<Job>);

/// Whether a job that CombinesInPairs would allocate memory for each pair, and so should not.
template <class Job>
bool allocates_per_pair(const Job& job) {
  if constexpr (CombinesWithoutState<Job>) {
    return false;
  } else {
    return HeapUsage<HeapScan::copy>::measure_object(job) > 0;
  }
}

/// Adapts a job to Aggregator. An accumulator is empty after the combiner has dropped its key.
template <class Job>
struct PairwiseFold : Job {
  using Value = std::optional<ValueOf<Job>>;
  using Item = ValueOf<Job>;
  FallbackWriter<Job>& fallback;

  PairwiseFold(const Job& job, FallbackWriter<Job>& writer) : Job(job), fallback(writer) {}

  [[gnu::flatten]] void combine_pair(const ArgumentType<KeyOf<Job>>& key, Value& accumulator,
                                     const Item& item) {
    if (accumulator) {
      ValuePair<ArgumentType<KeyOf<Job>>, ValueOf<Job>> group{key, {*accumulator, item}};
      CaptureContext<Job> out(key, fallback);
      std::conditional_t<CombinesWithoutState<Job>, Job&, Job> job = *this;
      job.combine(key, Values(&group), out);
      // Assigning the whole std::optional would pass it through memory.
      if (!out.captured_value) return accumulator.reset();
      *accumulator = *out.captured_value;
    } else {
      accumulator = item;
    }
  }
};

/// The `out` of the mapper. After the combiner writes several values or another key, pairwise
/// combining no longer reduces the data, so the task's remaining records bypass the aggregator.
template <class Job>
class PairwiseContext : public Context<Job> {
 public:
  // The other half of `combine_memory_bytes` is for the sort buffer of the combiner's output.
  PairwiseContext(const Job& job, Task& task)
      : Context<Job>(task),
        fallback_{task, ShuffleContext<Job>(job, task), allocates_per_pair(job)},
        fold_(job, fallback_),
        aggregator_(fold_, task, task.combine_memory_bytes / 2) {}

  template <class SourceKey, class SourceValue = NullWritable>
  [[gnu::always_inline]] void write(const SourceKey& key, const SourceValue& value = null) try {
    if constexpr (check_record<KeyOf<Job>, ValueOf<Job>, SourceKey, SourceValue>()) {
      if (!fallback_.is_active) [[likely]]
        return aggregator_.add(key, convert_to<ValueOf<Job>>(value));
      write_uncombined(key, value);
    }
  } catch (const BadRecord& error) {
    throw_unskippable(error);
  }

  void finish() {
    if (!std::exchange(is_drained_, true)) aggregator_.drain();
  }

 private:
  void write_uncombined(const auto& key, const auto& value) {
    fallback_.task.metrics.has_left_pairwise_fold = true;
    finish();
    fallback_.out.write(key, value);
    ++fallback_.task.metrics.output_records;
  }

  FallbackWriter<Job> fallback_;
  PairwiseFold<Job> fold_;
  Aggregator<PairwiseFold<Job>> aggregator_;
  bool is_drained_ = false;
};

}  // namespace faro::detail
