// Loads, stores and copies of raw bytes.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace faro::detail {

static_assert(std::endian::native == std::endian::little, "Faro needs a little-endian machine");

/// Every buffer that Faro allocates may be read and written this many bytes past its end.
inline constexpr std::size_t padding = 64;

template <class T>
T load(const void* source) {
  T value;
  std::memcpy(&value, source, sizeof value);
  return value;
}

template <class T>
void store(void* destination, T value) {
  std::memcpy(destination, &value, sizeof value);
}

template <class Unsigned>
constexpr Unsigned swap_bytes(Unsigned value) {
  return static_cast<Unsigned>(__builtin_bswap64(value) >> (64 - 8 * sizeof value));
}

template <class Unsigned>
Unsigned load_big_endian(const void* source) {
  return swap_bytes(load<Unsigned>(source));
}

template <class Unsigned>
void store_big_endian(void* destination, std::uint64_t number) {
  store(destination, swap_bytes(static_cast<Unsigned>(number)));
}

#if defined(__SANITIZE_ADDRESS__)
inline constexpr bool has_address_sanitizer = true;
#elif defined(__has_feature)
inline constexpr bool has_address_sanitizer = __has_feature(address_sanitizer);
#else
inline constexpr bool has_address_sanitizer = false;
#endif

/// Whether `width` bytes can be loaded from the start of a non-empty text, whatever its length: a
/// load that stays within one page cannot fault. A load of fixed width avoids the mispredicted
/// branch on length that otherwise dominates the cost of short keys.
inline bool can_load(const char* text, std::size_t width) {
  constexpr std::uintptr_t page_size = 4096;
  return !has_address_sanitizer &&
         reinterpret_cast<std::uintptr_t>(text) % page_size <= page_size - width;
}

/// Prevents the optimiser from treating such a load as out of bounds.
inline const char* hide_object_size(const char* text) {
  asm("" : "+r"(text));
  return text;
}

/// Most fields of a table fit in this many bytes.
inline constexpr std::size_t short_copy_width = 32;

/// Copies `source` to a padded destination, and returns the end of the copy. Sizes up to `Width`
/// take no branch on the size.
template <std::size_t Width = padding>
inline char* copy_to_padded(char* destination, std::string_view source) {
  constexpr std::size_t width = Width;
  const char* data = source.data();
  if (source.size() - 1 < width && can_load(data, width)) {
    std::memcpy(destination, hide_object_size(data), width);
  } else if (!source.empty()) {
    std::memcpy(destination, data, source.size());
  }
  return destination + source.size();
}

/// Compares two padded byte strings, without calling memcmp if they are short or differ early.
[[gnu::always_inline]] inline bool equal_padded(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return false;
  const std::uint64_t difference = load<std::uint64_t>(a.data()) ^ load<std::uint64_t>(b.data());
  if (a.size() < 8) return (difference & ((std::uint64_t{1} << 8 * a.size()) - 1)) == 0;
  const auto load_last_word = [](std::string_view text) {
    return load<std::uint64_t>(text.data() + text.size() - 8);
  };
  return difference == 0 && load_last_word(a) == load_last_word(b) && (a.size() <= 16 || a == b);
}

/// Reads a trusted LEB128 number, and advances `source`.
inline std::uint64_t read_varint(const char*& source) {
  std::uint64_t value = 0;
  for (int shift = 0;; shift += 7) {
    const auto byte = static_cast<std::uint8_t>(*source++);
    value |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
}

}  // namespace faro::detail
