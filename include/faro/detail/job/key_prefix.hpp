// Writes the partition prefix of a key, for the hash and custom partitioners: see entry.hpp.
#pragma once

#include <faro/detail/job/job_traits.hpp>
#include <faro/detail/job/task.hpp>
#include <faro/hash.hpp>

namespace faro::detail {

template <class Job, class SourceKey>
[[gnu::noinline]] std::uint32_t compute_partition_hash(const SourceKey& key) {
  if constexpr (HasGroupFields<Job>) {
    return compute_hash<KeyOf<Job>>(key, Job::group_fields);
  } else {
    return compute_hash<KeyOf<Job>>(key);
  }
}

/// With any other partitioner, does nothing and does not call `get_key`.
template <class Job>
void append_hash_partition(Buffer& out, const Task& task, const auto& get_key) {
  if (task.partitioner != Partitioner::hash) [[likely]]
    return;
  const int partition =
      partition_of_hash(compute_partition_hash<Job>(get_key()), task.partition_count);
  out.append_big_endian<std::uint32_t>(static_cast<std::uint64_t>(partition));
}

/// Does nothing unless the task uses the job's `partition`.
template <class Job>
void append_custom_partition(Buffer& out, const Task& task, Job& job, const auto& key,
                             const auto& value) {
  if constexpr (HasPartition<Job>) {
    if (task.partitioner != Partitioner::custom) return;
    const auto partition = static_cast<std::int64_t>(
        job.partition(convert_to_argument<KeyOf<Job>>(key), convert_to_argument<ItemOf<Job>>(value),
                      task.partition_count));
    if (partition < 0 || partition >= task.partition_count)
      throw_invalid_partition(partition, task.partition_count);
    out.append_big_endian<std::uint32_t>(static_cast<std::uint64_t>(partition));
  }
}

}  // namespace faro::detail
