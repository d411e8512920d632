#include "storage/block_store.hpp"

#include <fcntl.h>

#include "util/check.hpp"

namespace faro {

/// A block of between half of `block_size` and `block_size`, in a reusable slot.
class BlockStore::PooledBlock final : public Block {
 public:
  PooledBlock(SlotPool& pool, SlotPool::Slot slot, std::size_t size)
      : pool_(pool), slot_(slot), size_(size) {}
  ~PooledBlock() override { pool_.release_slot(slot_); }

  std::string_view read(Buffer& /*read_buffer*/) const override { return {slot_.bytes, size_}; }
  std::size_t size() const override { return size_; }
  bool is_in_memory() const override { return true; }

 private:
  SlotPool& pool_;
  SlotPool::Slot slot_;
  std::size_t size_;
};

class BlockStore::HeapBlock final : public Block {
 public:
  static std::size_t get_allocated_size(std::size_t size) { return size + 3 * detail::padding; }

  HeapBlock(BlockStore& store, std::string_view bytes) : store_(store) {
    bytes_.reserve(bytes.size() + detail::padding);
    bytes_.append(bytes);
    store_.available_bytes_ -= get_allocated_size(bytes_.size());
  }
  ~HeapBlock() override { store_.available_bytes_ += get_allocated_size(bytes_.size()); }

  std::string_view read(Buffer& /*read_buffer*/) const override { return bytes_; }
  std::size_t size() const override { return bytes_.size(); }
  bool is_in_memory() const override { return true; }

 private:
  BlockStore& store_;
  std::string bytes_;
};

class BlockStore::SpilledBlock final : public Block {
 public:
  SpilledBlock(BlockStore& store, Extent extent) : store_(store), extent_(extent) {}
  ~SpilledBlock() override {
    if (store_.fits_slot(extent_.checksum.size)) {
      store_.free_spill_offsets_.push_back(extent_.offset);
    } else if (extent_.checksum.size > store_.block_size_) {
      // Where the file system cannot punch holes, the space stays in use until the job ends.
      fallocate(store_.spill_file_.get_descriptor(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                static_cast<off_t>(extent_.offset), static_cast<off_t>(extent_.checksum.size));
    }
  }

  std::string_view read(Buffer& read_buffer) const override {
    return extent_.read(store_.spill_file_, read_buffer);
  }
  std::size_t size() const override { return extent_.checksum.size; }
  bool is_in_memory() const override { return false; }

 private:
  BlockStore& store_;
  Extent extent_;
};

BlockStore::BlockStore(const MemoryBudget& budget, std::function<File()> open_spill_file,
                       std::function<void()> on_append)
    : block_size_(budget.block_size),
      available_bytes_(budget.get_block_store_bytes()),
      open_spill_file_(std::move(open_spill_file)),
      on_append_(std::move(on_append)),
      slots_(block_size_, available_bytes_) {
  FARO_CHECK(block_size_ > 0 && block_size_ <= budget.total);
}

void BlockStore::append(Blocks& blocks, std::string_view bytes) {
  if (bytes.empty()) return;
  on_append_();
  // Runs are merged concurrently, so blocks with the same index are freed at about the same time.
  const SlotPool::Slot slot =
      fits_slot(bytes.size()) ? slots_.store_bytes(bytes, blocks.size()) : SlotPool::Slot();
  if (slot.bytes != nullptr) {
    blocks.push_back(std::make_shared<PooledBlock>(slots_, slot, bytes.size()));
  } else if (HeapBlock::get_allocated_size(bytes.size()) <= available_bytes_) {
    blocks.push_back(std::make_shared<HeapBlock>(*this, bytes));
  } else {
    blocks.push_back(spill(bytes));
  }
}

Blocks BlockStore::drain(BlockSource& source) {
  Blocks blocks;
  for (const std::string_view block : BlockRange(source)) append(blocks, block);
  return blocks;
}

std::shared_ptr<const Block> BlockStore::spill(std::string_view bytes) {
  if (!spill_file_.is_open()) spill_file_ = open_spill_file_();
  const bool in_slot = fits_slot(bytes.size());
  std::uint64_t offset = spill_file_size_;
  if (in_slot && !free_spill_offsets_.empty()) {
    offset = free_spill_offsets_.back();
    free_spill_offsets_.pop_back();
  } else {
    spill_file_size_ += in_slot ? block_size_ : bytes.size();
  }
  spilled_bytes_ += bytes.size();
  return std::make_shared<SpilledBlock>(*this, Extent::write(spill_file_, offset, bytes));
}

}  // namespace faro
