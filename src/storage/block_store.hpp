#pragma once

#include <functional>

#include "storage/block.hpp"
#include "storage/memory_budget.hpp"
#include "storage/slot_pool.hpp"

namespace faro {

/// Stores blocks in memory up to the budget, and in a spill file beyond it. The store must outlive
/// its blocks.
class BlockStore {
 public:
  /// `open_spill_file` is called at the first spill. `on_append` is called once per block, and may
  /// throw.
  BlockStore(
      const MemoryBudget& budget, std::function<File()> open_spill_file,
      std::function<void()> on_append = [] {});

  std::size_t get_block_size() const { return block_size_; }
  std::uint64_t get_spilled_bytes() const { return spilled_bytes_; }

  /// Appends a copy of `bytes` to `blocks`. Sizes slightly below `block_size` are the most
  /// efficient.
  void append(Blocks& blocks, std::string_view bytes);
  Blocks drain(BlockSource& source);

 private:
  class PooledBlock;
  class HeapBlock;
  class SpilledBlock;

  bool fits_slot(std::size_t size) const { return size > block_size_ / 2 && size <= block_size_; }
  std::shared_ptr<const Block> spill(std::string_view bytes);

  std::size_t block_size_;
  std::size_t available_bytes_;
  std::function<File()> open_spill_file_;
  std::function<void()> on_append_;

  SlotPool slots_;

  File spill_file_;
  std::uint64_t spill_file_size_ = 0;
  std::vector<std::uint64_t> free_spill_offsets_;
  std::uint64_t spilled_bytes_ = 0;
};

}  // namespace faro
