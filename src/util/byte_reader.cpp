#include "util/byte_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace faro {

std::size_t ByteSource::fill(char* destination, std::size_t size) {
  std::size_t total_count = 0;
  while (total_count < size) {
    const std::size_t count = read(destination + total_count, size - total_count);
    if (count == 0) break;
    total_count += count;
  }
  return total_count;
}

std::size_t ByteReader::read(char* destination, std::size_t size) {
  const std::size_t count = remaining_.empty() && source_
                                ? source_->read(destination, size)
                                : consume_prefix(remaining_, destination, size);
  offset_ += count;
  return count;
}

void ByteReader::refill_buffer(std::size_t count) {
  if (!source_) return;
  if (!remaining_.empty()) std::memmove(buffer_.data(), remaining_.data(), remaining_.size());
  buffer_.truncate(remaining_.size());
  while (source_ && buffer_.size() < count) {
    char* const tail = buffer_.reserve_tail(read_size_);
    const std::size_t read_count = source_->read(tail, read_size_);
    buffer_.commit_tail(tail + read_count);
    if (read_count == 0) source_.reset();
    read_size_ = std::min<std::size_t>(4 * read_size_, 1 << 18);
  }
  remaining_ = buffer_.view();
}

std::string ByteReader::format_error(std::string_view reason) const {
  return fmt::format("{}, near byte {}: {}", name_, offset_, reason);
}

void ByteReader::throw_error(std::string_view reason) const {
  throw InvalidDataError(format_error(reason));
}

void ByteReader::throw_truncated() const {
  throw TruncatedDataError(format_error("the data ends too early; it is truncated or corrupt"));
}

void discard_bytes(ByteSource& source, std::uint64_t count) {
  std::array<char, 1 << 16> scratch;
  for (std::size_t read_count = 1; count > 0 && read_count > 0; count -= read_count)
    read_count = source.read(scratch.data(), std::min(count, scratch.size()));
}

std::size_t BlockByteSource::read(char* destination, std::size_t size) {
  if (remaining_.empty()) remaining_ = blocks_->next();
  return consume_prefix(remaining_, destination, size);
}

}  // namespace faro
