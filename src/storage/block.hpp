#pragma once

#include <memory>
#include <vector>

#include "util/detail_names.hpp"
#include "util/file.hpp"

namespace faro {

/// Immutable bytes, stored in memory, in the spill file or in a checkpoint.
class Block {
 public:
  virtual ~Block() = default;

  virtual std::size_t size() const = 0;
  /// Returns the padded bytes. They remain valid while the block exists and `read_buffer` is
  /// unchanged.
  virtual std::string_view read(Buffer& read_buffer) const = 0;
  /// If false, `read` uses `read_buffer`.
  virtual bool is_in_memory() const = 0;
};

/// A block's storage is freed when the last list that contains it is destroyed.
using Blocks = std::vector<std::shared_ptr<const Block>>;

inline std::uint64_t get_total_size(const Blocks& blocks) {
  std::uint64_t size = 0;
  for (const auto& block : blocks) size += block->size();
  return size;
}

/// The position and checksum of a block in a file.
struct Extent {
  std::uint64_t offset = 0;
  Checksum checksum;

  static Extent write(const File& file, std::uint64_t offset, std::string_view bytes);
  /// Throws Error if the size or the checksum differs from what was written.
  std::string_view read(const File& file, Buffer& read_buffer) const;

  void serialize(auto& ar, unsigned /*version*/) { ar& offset& checksum; }
};

/// Reads a list of blocks once, and releases each block when the next is read.
class BlockReader final : public BlockSource {
 public:
  explicit BlockReader(Blocks blocks) : blocks_(std::move(blocks)) {}

  std::string_view next() override;

 private:
  Blocks blocks_;
  std::size_t next_index_ = 0;
  std::shared_ptr<const Block> current_;
  Buffer read_buffer_;
};

}  // namespace faro
