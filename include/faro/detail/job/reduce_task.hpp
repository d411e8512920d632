// The typed side of reducing and combining: decodes groups, and calls the job.
#pragma once

#include <faro/detail/job/groups.hpp>
#include <faro/detail/job/shuffle_context.hpp>
#include <faro/values.hpp>

namespace faro::detail {

template <class Job, class Out>
void reduce_identity(Task& task, Out& out) {
  EntryReader entries(task.get_partition());
  constexpr bool drops_keys = Null<OutputKeyOf<Job>>;
  std::conditional_t<drops_keys, DecodeBuffer<NullWritable>, KeyDecodeBuffer<Job>> key;
  DecodeBuffer<ValueOf<Job>> value;
  const std::size_t prefix_size = task.get_key_prefix_size();
  std::uint64_t record_count = 0;
  for (Entry entry; entries.next(entry); record_count += entry.count) {
    if constexpr (requires { out.copy_entry(entry); } && !HasLess<Job> &&
                  std::same_as<KeyOf<Job>, OutputKeyOf<Job>> &&
                  std::same_as<ValueOf<Job>, OutputValueOf<Job>>) {
      if (entry.count == 1 && prefix_size == 0) {
        out.copy_entry(entry);
        continue;
      }
    }
    task.current_key = entry.key();
    if constexpr (!drops_keys)
      key.read_key({entry.key_data + prefix_size, entry.key_size - prefix_size});
    const char* values = entry.values().data();
    for (std::uint32_t i = 0; i < entry.count; ++i) out.write(key.get(), value.read_value(values));
  }
  task.metrics.input_records = record_count;
}

/// Calls the reducer on one group. A job without `reduce` uses its combiner instead.
template <class Job, class Key, class Group, class Out>
void reduce_group(Job& job, const Key& key, Group values, Out& out) {
  if constexpr (HasReduce<Job>) {
    static_assert(
        requires { job.reduce(key, values, out); },
        "faro: `reduce` must take (key, auto values, auto& out), with a Text key as "
        "std::string_view");
    job.reduce(key, values, out);
  } else if constexpr (Folds<Job>) {
    ValueOf<Job> accumulator = convert_to<ValueOf<Job>>(values.front());
    for (++values; !values.empty(); ++values)
      job.combine(accumulator, convert_to<ValueOf<Job>>(values.front()));
    out.write(key, accumulator);
  } else {
    job.combine(key, values, out);
  }
}

template <class Job, class Out>
void reduce_groups(Job& job, Task& task, Out& out) {
  Groups<Job, ValueOf<Job>, Grouping::by_job> groups(job, task.get_partition(),
                                                     task.get_key_prefix_size());
  while (groups.next_group()) {
    task.current_key = groups.key_bytes();
    reduce_group(job, groups.first_key(), Values(&groups), out);
  }
  task.metrics.input_groups = groups.groups_read();
  task.metrics.input_records = groups.records_read();
}

/// Calls the reducer once for each key in the shuffle or in the `faro::beside` dataset.
template <class BesideValue, class Job, class Out>
void reduce_groups_beside(Job& job, Task& task, Out& out) {
  static_assert(!KeyComparer<Job>::has_custom_grouping && !HasPartition<Job>,
                "faro: a job that uses faro::beside cannot declare a custom order, grouping or "
                "partitioner");
  Groups<Job, ValueOf<Job>, Grouping::equal_bytes> shuffled_groups(job, task.get_partition(), 0);
  Groups<Job, BesideValue, Grouping::equal_bytes> beside_groups(job, task.get_beside_partition(),
                                                                0);
  bool has_shuffled_group = shuffled_groups.next_group();
  bool has_beside_group = beside_groups.next_group();
  for (; has_shuffled_group || has_beside_group; ++task.metrics.input_groups) {
    int comparison = has_shuffled_group ? -1 : 1;
    if (has_shuffled_group && has_beside_group)
      comparison = shuffled_groups.key_bytes().compare(beside_groups.key_bytes());
    task.current_key = comparison <= 0 ? shuffled_groups.key_bytes() : beside_groups.key_bytes();
    job.reduce(comparison <= 0 ? shuffled_groups.first_key() : beside_groups.first_key(),
               Values(comparison <= 0 ? &shuffled_groups : nullptr),
               Values(comparison >= 0 ? &beside_groups : nullptr), out);
    if (comparison <= 0) has_shuffled_group = shuffled_groups.next_group();
    if (comparison >= 0) has_beside_group = beside_groups.next_group();
  }
  task.metrics.input_records = shuffled_groups.records_read() + beside_groups.records_read();
}

/// Runs a copy of the job over one partition. `BesideValue` is the value type of the `faro::beside`
/// dataset, or void.
template <Target To, class BesideValue, class Job>
void run_reduce_task(Job job, Task& task) {
  OutputContext<Job, To> out(task);
  if constexpr (HasReduceSetup<Job>) job.reduce_setup(out);
  if constexpr (!std::is_void_v<BesideValue>) {
    reduce_groups_beside<BesideValue>(job, task, out);
  } else if constexpr (HasReduce<Job> || HasCombine<Job>) {
    reduce_groups(job, task, out);
  } else {
    reduce_identity<Job>(task, out);
  }
  task.current_key = {};
  if constexpr (HasCombineCleanup<Job> && !HasReduce<Job>) job.combine_cleanup(out);
  if constexpr (HasReduceCleanup<Job>) job.reduce_cleanup(out);
}

/// Passes a sorted run through a copy of a combiner that has the signature of `reduce`.
template <class Job>
void combine_run(Job job, Task& task, BlockSource& sorted, Sink& combined) {
  Groups<Job, ValueOf<Job>, Grouping::equal_bytes> groups(job, sorted, task.get_key_prefix_size());
  ShuffleContext<Job> out(job, task, combined);
  static_assert(
      requires { job.combine(groups.first_key(), Values(&groups), out); },
      "faro: `combine` must take (Value& accumulator, const Value& value), or have the signature "
      "of `reduce`");
  while (groups.next_group()) job.combine(groups.first_key(), Values(&groups), out);
  if constexpr (HasCombineCleanup<Job>) job.combine_cleanup(out);
}

}  // namespace faro::detail
