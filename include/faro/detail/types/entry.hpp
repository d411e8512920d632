// The format of shuffled data in sort buffers, runs, messages, spill files and datasets.
//
// A block is a sequence of entries. An entry is a header, an encoded key, and up to 255 values of
// that key in compact form. A key with more values continues in the next entry.
//
//   short header   u8 count, u8 key size (below 255), u16 size of the values
//   long header    u8 count, u8 255, u16 0, u32 key size, u32 size of the values
#pragma once

#include <faro/detail/util/block_source.hpp>
#include <faro/detail/util/buffer.hpp>

#include <functional>

namespace faro::detail {

struct Entry {
  static constexpr std::size_t short_header_size = 4;
  static constexpr std::size_t long_header_size = 12;
  static constexpr std::uint32_t long_header_marker = 255;
  static constexpr std::uint32_t max_value_count = 255;

  const char* key_data = nullptr;
  std::uint32_t key_size = 0;
  std::uint32_t values_size = 0;
  std::uint32_t count = 0;

  static Entry parse_at(const char* header) {
    const auto word = load<std::uint32_t>(header);
    const std::uint32_t key_size = (word >> 8) & 0xFF;
    if (key_size != long_header_marker) [[likely]] {
      return {header + short_header_size, key_size, word >> 16, word & 0xFF};
    }
    return {header + long_header_size, load<std::uint32_t>(header + 4),
            load<std::uint32_t>(header + 8), word & 0xFF};
  }

  std::string_view key() const { return {key_data, key_size}; }
  std::string_view values() const { return {key_data + key_size, values_size}; }
  const char* end() const { return key_data + key_size + values_size; }
  /// The whole entry, with its header.
  std::string_view bytes() const {
    return {key_data -
                (needs_long_header(key_size, values_size) ? long_header_size : short_header_size),
            end()};
  }

  static bool needs_long_header(std::size_t key_bytes, std::size_t values_bytes) {
    return key_bytes >= long_header_marker || values_bytes > 0xFFFF;
  }
};

/// Writes one entry at the end of a buffer: append the key, call `end_key`, append the values,
/// call `finish`.
class EntryBuilder {
 public:
  explicit EntryBuilder(Buffer& out) : out_(out), start_(out.size()) {
    out.extend(Entry::short_header_size);
  }

  void end_key() { key_size_ = out_.size() - start_ - Entry::short_header_size; }

  void finish(std::uint32_t count = 1) {
    const std::size_t values_size = out_.size() - start_ - Entry::short_header_size - key_size_;
    if (Entry::needs_long_header(key_size_, values_size)) [[unlikely]] {
      return widen_header(out_, start_, key_size_, count);
    }
    store(out_.data() + start_,
          static_cast<std::uint32_t>(count | key_size_ << 8 | values_size << 16));
  }

 private:
  static void widen_header(Buffer& out, std::size_t start, std::size_t key_size,
                           std::uint32_t count);

  Buffer& out_;
  std::size_t start_;
  std::size_t key_size_ = 0;
};

/// Under a hash or custom partitioner, each key starts with its partition as a big-endian u32.
/// Sorting by key then sorts by partition, and one shuffle serves every partitioner.
inline constexpr std::size_t partition_prefix_size = 4;

/// A binary predicate on encoded keys.
using KeyPredicate = std::function<bool(std::string_view, std::string_view)>;

/// Iterates over the entries of a stream of blocks.
class EntryReader {
 public:
  explicit EntryReader(BlockSource& source) : source_(source) {}

  /// Returns false at the end. The entry's bytes remain valid until the next call.
  bool next(Entry& entry) {
    if (next_ == end_) [[unlikely]] {
      const std::string_view block = source_.next();
      if (block.empty()) return false;
      next_ = block.data();
      end_ = next_ + block.size();
    }
    entry = Entry::parse_at(next_);
    next_ = entry.end();
    return true;
  }

 private:
  BlockSource& source_;
  const char* next_ = nullptr;
  const char* end_ = nullptr;
};

}  // namespace faro::detail
