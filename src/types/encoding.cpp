// Escapes and unescapes the strings in ordered keys.
#include <faro/detail/types/decoding.hpp>

#include "util/byte_compare.hpp"

namespace faro::detail {
namespace {

constexpr std::uint8_t escape = 1;

bool is_reserved_byte(char byte) { return static_cast<std::uint8_t>(byte) <= escape; }

/// The number of bytes, up to `compare_width`, before the first that is 00 or 01 when XORed with
/// `mask`.
std::size_t count_literal_bytes(const char* bytes, char mask) {
  const auto get_reserved_mask = [&](std::size_t offset) -> std::uint64_t {
    return extract_bitmask((load<ByteVector16>(bytes + offset) ^ static_cast<std::uint8_t>(mask)) <=
                           escape)
           << offset;
  };
  return static_cast<std::size_t>(
      std::countr_zero(get_reserved_mask(0) | get_reserved_mask(16) | 1ULL << compare_width));
}

bool needs_escapes(const char* padded, std::size_t size) {
  for (std::size_t offset = 0; offset < size; offset += compare_width) {
    if (count_literal_bytes(padded + offset, 0) < std::min(compare_width, size - offset))
      return true;
  }
  return false;
}

/// The next 00 or 01 in an escaped string, which need not be padded.
const char* find_reserved_byte(const char* cursor, char mask) {
  for (;;) {
    if (can_load(cursor, compare_width)) {
      const std::size_t literal_count = count_literal_bytes(cursor, mask);
      cursor += literal_count;
      if (literal_count < compare_width) return cursor;
    } else {
      if (is_reserved_byte(static_cast<char>(*cursor ^ mask))) return cursor;
      ++cursor;
    }
  }
}

[[gnu::noinline]] void append_any_escaped(Buffer& out, std::string_view text) {
  char* const start = out.reserve_tail(text.size() + 1);
  char* const end = copy_to_padded(start, text);
  if (!needs_escapes(start, text.size())) [[likely]] {
    *end = 0;
    return out.commit_tail(end + 1);
  }
  for (const char byte : text) {
    if (is_reserved_byte(byte)) out.push_back(escape);
    out.push_back(static_cast<char>(byte + static_cast<char>(is_reserved_byte(byte))));
  }
  out.push_back(0);
}

[[gnu::noinline]] const char* read_any_escaped(const char* cursor, char mask, std::string& text) {
  text.clear();
  for (;; cursor += 2) {
    const char* const literal_start = std::exchange(cursor, find_reserved_byte(cursor, mask));
    text.append(literal_start, static_cast<std::size_t>(cursor - literal_start));
    if (*cursor == mask) break;
    text.push_back(static_cast<char>(((cursor[1] ^ mask) - 1) ^ mask));
  }
  if (mask != 0) {
    for (char& byte : text) byte = static_cast<char>(~byte);
  }
  return cursor + 1;
}

}  // namespace

// Most strings are short and need no escapes. Both functions handle those without a loop.
void append_escaped(Buffer& out, std::string_view text) {
  const bool is_short = text.size() - 1 < compare_width && can_load(text.data(), compare_width) &&
                        out.capacity() - out.size() > compare_width + 1;
  if (!is_short || count_literal_bytes(text.data(), 0) < text.size()) [[unlikely]]
    return append_any_escaped(out, text);
  char* const start = out.data() + out.size();
  std::memcpy(start, text.data(), compare_width);
  start[text.size()] = 0;
  out.commit_tail(start + text.size() + 1);
}

const char* read_escaped(const char* cursor, char mask, std::string& text) {
  if (mask != 0 || !can_load(cursor, compare_width + 1)) [[unlikely]]
    return read_any_escaped(cursor, mask, text);
  const std::size_t size = count_literal_bytes(cursor, 0);
  if (cursor[size] != 0) [[unlikely]]
    return read_any_escaped(cursor, mask, text);
  if (text.size() != size) text.resize(size);
  std::memcpy(text.data(), cursor, size);
  return cursor + size + 1;
}

}  // namespace faro::detail
