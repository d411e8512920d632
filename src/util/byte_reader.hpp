#pragma once

#include <faro/split.hpp>

#include "util/detail_names.hpp"

namespace faro {

/// The bytes that a ByteReader returned are malformed, as opposed to unreadable.
struct InvalidDataError : Error {
  using Error::Error;
};

struct TruncatedDataError : InvalidDataError {
  using InvalidDataError::InvalidDataError;
};

/// Lookahead and bounds-checked reads on untrusted input. The buffer grows only as bytes are read,
/// so an invalid length field cannot cause a large allocation.
class ByteReader final : public ByteSource {
 public:
  /// `name` appears in error messages, and `offset` is the offset of the source's first byte.
  ByteReader(std::unique_ptr<ByteSource> source, std::string name, std::uint64_t offset = 0)
      : source_(std::move(source)), name_(std::move(name)), offset_(offset) {}
  /// `bytes` must outlive the reader.
  ByteReader(std::string_view bytes, std::string name)
      : name_(std::move(name)), remaining_(bytes) {}

  std::size_t read(char* destination, std::size_t size) override;

  /// Returns at least `count` bytes, or all remaining bytes if there are fewer, without consuming
  /// them. They remain valid until a call requests more bytes than are buffered.
  std::string_view peek(std::size_t count) {
    if (remaining_.size() < count) [[unlikely]]
      refill_buffer(count);
    return remaining_;
  }

  /// Returns exactly `count` bytes without consuming them, or throws TruncatedDataError.
  std::string_view peek_exact(std::size_t count) {
    if (remaining_.size() < count && peek(count).size() < count) [[unlikely]]
      throw_truncated();
    return {remaining_.data(), count};
  }

  /// Consumes exactly `count` bytes, or throws TruncatedDataError.
  std::string_view read_exact(std::size_t count) {
    const std::string_view bytes = peek_exact(count);
    remaining_.remove_prefix(count);
    offset_ += count;
    return bytes;
  }

  template <class Unsigned>
  Unsigned read_big_endian() {
    return load_big_endian<Unsigned>(read_exact(sizeof(Unsigned)).data());
  }

  template <class Unsigned>
  Unsigned read_little_endian() {
    return load<Unsigned>(read_exact(sizeof(Unsigned)).data());
  }

  bool is_at_end() { return peek(1).empty(); }
  std::uint64_t offset() const { return offset_; }

  /// Throws InvalidDataError with the name and the current offset.
  [[noreturn]] void throw_error(std::string_view reason) const;
  [[noreturn]] void throw_truncated() const;

 private:
  void refill_buffer(std::size_t count);
  std::string format_error(std::string_view reason) const;

  std::unique_ptr<ByteSource> source_;  // Null once it is exhausted.
  std::string name_;
  Buffer buffer_;
  std::string_view remaining_;
  std::uint64_t offset_ = 0;
  std::size_t read_size_ = 1 << 12;  // Starts small, so that reading only a header is cheap.
};

/// Moves up to `size` bytes from the front of `bytes` to `destination`, and returns their count.
inline std::size_t consume_prefix(std::string_view& bytes, char* destination, std::size_t size) {
  const std::size_t count = bytes.copy(destination, size);
  bytes.remove_prefix(count);
  return count;
}

/// Reads and discards `count` bytes, or all remaining bytes if there are fewer.
void discard_bytes(ByteSource& source, std::uint64_t count);

/// Adapts a BlockSource to the ByteSource interface.
class BlockByteSource final : public ByteSource {
 public:
  explicit BlockByteSource(std::unique_ptr<BlockSource> blocks) : blocks_(std::move(blocks)) {}

  std::size_t read(char* destination, std::size_t size) override;

 private:
  std::unique_ptr<BlockSource> blocks_;
  std::string_view remaining_;
};

}  // namespace faro
