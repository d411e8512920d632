// Functions shared by HashAggregator and DenseAggregator.
#pragma once

#include <faro/detail/combine/heap_tracker.hpp>
#include <faro/detail/job/key_prefix.hpp>

namespace faro::detail {

inline constexpr std::size_t max_small_value_size = 64;

/// Cheap to store and to copy as bytes.
template <class T>
concept SmallTriviallyCopyable = std::is_trivially_copyable_v<T> &&
                                 sizeof(T) <= max_small_value_size;

/// Replaces the Archived objects in `item` by deep copies, so that it shares no memory with the
/// mapper's objects. Returns an estimate of its heap memory.
template <class Item>
[[gnu::noinline]] std::size_t reload_item(Item& item) {
  thread_local Buffer encoded;
  encoded.clear();
  encode<Item, Form::compact>(encoded, item);
  Decoder<Form::compact>(encoded.data()).read(item);
  return archive_expansion_factor * encoded.size();
}

template <class Job>
struct PairwiseFold;  // Defined in pairwise_context.hpp.

/// Makes the accumulator for a key's first item.
template <class Job>
ValueOf<Job> make_accumulator(Job& job, ItemOf<Job> first) {
  if constexpr (std::same_as<ItemOf<Job>, ValueOf<Job>> ||
                is_specialization_of<Job, PairwiseFold>) {
    return first;
  } else {
    ValueOf<Job> accumulator{};
    job.combine(accumulator, first);
    return accumulator;
  }
}

template <class Job>
void fold_into(ValueOf<Job>& accumulator, const ItemOf<Job>& item, Job& job, const auto& get_key) {
  if constexpr (is_specialization_of<Job, PairwiseFold>) {
    job.combine_pair(get_key(), accumulator, item);
  } else {
    job.combine(accumulator, item);
  }
}

/// The hash partition is computed here, once per accumulator and not once per item. The empty
/// accumulators of a PairwiseFold are skipped.
template <class Job, class Value>
void write_accumulator(const Value& accumulator, Task& task, Sink& sink, const auto& get_key,
                       const auto& append_key) {
  if constexpr (is_specialization_of<Job, PairwiseFold> && std::same_as<Value, ValueOf<Job>>) {
    if (accumulator) write_accumulator<Job>(*accumulator, task, sink, get_key, append_key);
  } else {
    const auto append_prefixed_key = [&](Buffer& out) {
      append_hash_partition<Job>(out, task, get_key);
      append_key(out);
    };
    write_entry(sink, append_prefixed_key,
                [&](Buffer& out) { encode<Value, Form::compact>(out, accumulator); });
  }
}

}  // namespace faro::detail
