#pragma once

#include <functional>

#include "sort/entry_index.hpp"
#include "storage/memory_budget.hpp"

namespace faro {

/// Collects a mapper's entries. Each flush passes them to `on_sorted_run` as one sorted run, in
/// which the values of equal keys are grouped into entries.
class SortBuffer final : public Sink, private BlockSource {
 public:
  /// Receives a sorted run, and whether none of its keys precedes the previous run's last.
  using RunConsumer = std::function<void(BlockSource& run, bool follows_previous_run)>;

  /// `expected_bytes` is an estimate of the total size that this rank will sort.
  SortBuffer(const MemoryBudget& budget, std::uint64_t expected_bytes, KeyOrder order,
             RunConsumer on_sorted_run);

  void flush() override;

 private:
  std::string_view next() override;
  void append_group(Entry first, std::size_t block_limit);
  bool update_last_key();

  KeyOrder order_;
  RunConsumer on_sorted_run_;
  std::size_t block_size_;
  std::size_t record_limit_;
  std::size_t max_index_bytes_;
  std::uint64_t flushed_record_count_ = 0;
  EntryIndex index_;
  std::span<const EntryIndex::Item> remaining_items_;
  std::uint32_t values_per_entry_ = 1;
  Buffer block_;
  std::size_t run_count_ = 0;
  std::size_t next_block_limit_ = 0;
  std::string last_key_;
};

}  // namespace faro
