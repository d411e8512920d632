#pragma once

#include <faro/detail/util/bytes.hpp>

#include <utility>

namespace faro::detail {

/// A growable byte array, followed by `padding` accessible bytes. New bytes are uninitialised.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer();

  char* data() { return begin_; }
  const char* data() const { return begin_; }
  std::size_t size() const { return static_cast<std::size_t>(end_ - begin_); }
  std::size_t capacity() const { return static_cast<std::size_t>(limit_ - begin_); }
  bool empty() const { return end_ == begin_; }
  std::string_view view() const { return {begin_, size()}; }

  /// Reserves `count` bytes after the end, and returns their address. `commit_tail` sets the new
  /// end.
  char* reserve_tail(std::size_t count) {
    if (static_cast<std::size_t>(limit_ - end_) <= count) [[unlikely]]
      grow(count);
    return end_;
  }
  void commit_tail(char* end) { end_ = end; }

  /// Appends `count` uninitialised bytes, and returns their address.
  char* extend(std::size_t count) {
    char* start = reserve_tail(count);
    end_ = start + count;
    return start;
  }

  void append(std::string_view bytes) { end_ = copy_to_padded(reserve_tail(bytes.size()), bytes); }
  void push_back(char byte) { *extend(1) = byte; }
  template <class T>
  void append_raw(T value) {
    store(extend(sizeof value), value);
  }
  template <class Unsigned>
  void append_big_endian(std::uint64_t number) {
    store_big_endian<Unsigned>(extend(sizeof(Unsigned)), number);
  }
  void append_varint(std::uint64_t value) {
    char* destination = reserve_tail(10);
    for (; value >= 0x80; value >>= 7) *destination++ = static_cast<char>(value | 0x80);
    *destination++ = static_cast<char>(value);
    end_ = destination;
  }

  void truncate(std::size_t size) { end_ = begin_ + size; }
  void clear() { end_ = begin_; }

  void swap(Buffer& other) noexcept {
    std::swap(begin_, other.begin_);
    std::swap(end_, other.end_);
    std::swap(limit_, other.limit_);
  }

 private:
  void grow(std::size_t count);

  char* begin_ = nullptr;
  char* end_ = nullptr;
  char* limit_ = nullptr;
};

}  // namespace faro::detail
