#pragma once

#include <faro/detail/util/bytes.hpp>
#include <faro/detail/util/errors.hpp>

#include <algorithm>
#include <cstddef>
#include <string>

namespace faro {

/// One rank's memory, divided among the engine's components. The map-side and merge-side
/// allocations are never in use at the same time.
struct MemoryBudget {
  static constexpr std::size_t min_total = std::size_t{1} << 20;

  std::size_t total = min_total;
  std::string origin{};
  /// The unit of storage, spilling and messages. A block of the maximum size fits in a core's
  /// cache, and eight of them with their padding fill a huge page.
  std::size_t block_size =
      std::clamp<std::size_t>(total / 1024, 4 << 10, (256 << 10) - detail::padding);

  /// A block that is flushed at this size rarely exceeds `block_size` with its last record.
  std::size_t get_flush_threshold() const { return block_size - block_size / 16; }

  std::size_t get_block_store_bytes() const { return total / 2; }
  std::size_t get_output_buffer_bytes() const { return total / 16; }
  std::size_t get_key_sample_bytes() const { return total / 64; }

  /// The index of the buffer's records takes up to twice this size in addition.
  std::size_t get_sort_buffer_bytes() const { return std::min<std::size_t>(total / 16, 256 << 20); }
  /// With a comparator, the index is five times as large.
  std::size_t get_comparator_sort_buffer_bytes() const {
    return std::min(get_sort_buffer_bytes(), total / 48);
  }
  std::size_t get_combining_table_bytes() const { return total / 4; }

  std::size_t get_local_merge_bytes() const { return total / 4; }
  std::size_t get_received_merge_bytes() const { return total / 8; }

  std::size_t get_record_limit() const { return std::min(detail::max_record_bytes, total / 8); }
};

/// Returns 3/4 of this rank's share of the smallest of RAM, its cgroups' limits and Slurm's
/// allocation; the rest is for MPI, the job's own data and the page cache. `ulimit -v` and
/// `ulimit -d`, which apply per process, can lower it. `root` is the parent of /proc and /sys.
MemoryBudget get_default_budget(int ranks_on_node, const std::string& root = "");

}  // namespace faro
