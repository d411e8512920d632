#pragma once

#include <faro/detail/util/block_source.hpp>
#include <faro/detail/util/buffer.hpp>
#include <faro/split.hpp>

namespace faro {

/// One fixed-length record. The views remain valid until `map` returns.
struct FixedRecord {
  std::string_view bytes;
  std::string_view path;
  std::uint64_t offset = 0;
};

namespace detail {

/// Reads the records that start in a split, one block at a time.
class FixedRecordBlocks {
 public:
  FixedRecordBlocks(Split& split, std::size_t record_size);

  /// Returns complete records, or an empty view at the end of the split.
  std::string_view next();
  /// The file offset of the block that `next` last returned.
  std::uint64_t get_offset() const { return offset_; }

 private:
  Split& split_;
  std::size_t record_size_;
  std::uint64_t offset_ = 0;
  std::unique_ptr<ByteSource> source_;
  Buffer buffer_;
};

}  // namespace detail

/// Reads records of `size` bytes each, and calls `map(faro::FixedRecord, out)`.
struct FixedRecords {
  static constexpr bool splittable = true;
  static constexpr std::array<InputOption, 0> options{};
  std::size_t size = 0;

  void read(Split& split, auto&& map) const {
    detail::FixedRecordBlocks blocks(split, size);
    std::string_view record;
    std::uint64_t offset = 0;
    const RecordLocator locator(split, [&] {
      return RecordLocation{"byte " + std::to_string(offset), std::string(record)};
    });
    for (const std::string_view block : detail::BlockRange(blocks)) {
      for (std::size_t start = 0; start < block.size(); start += size) {
        record = {block.data() + start, size};
        offset = blocks.get_offset() + start;
        map(FixedRecord{record, split.path, offset});
      }
    }
  }
};

}  // namespace faro
