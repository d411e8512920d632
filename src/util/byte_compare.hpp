// Comparisons of padded bytes, for the inner loops of sorting and merging.
#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <array>

#include "util/detail_names.hpp"

namespace faro {

inline constexpr std::size_t compare_width = 32;

using ByteVector16 = std::uint8_t __attribute__((vector_size(16)));

/// Bit i of the result is set if the vector `comparison` is true for byte i.
inline std::uint32_t extract_bitmask(auto comparison) {
#ifdef __SSE2__
  return static_cast<std::uint32_t>(_mm_movemask_epi8(load<__m128i>(&comparison)));
#else
  const auto halves = load<std::array<std::uint64_t, 2> >(&comparison);
  const auto gather_bits = [](std::uint64_t word) {
    return (word & 0x8040201008040201) * 0x0101010101010101 >> 56;
  };
  return static_cast<std::uint32_t>(gather_bits(halves[0]) | gather_bits(halves[1]) << 8);
#endif
}

inline std::uint32_t get_equal_mask(const char* a, const char* b) {
  return extract_bitmask(load<ByteVector16>(a) == load<ByteVector16>(b));
}

/// The index of the first byte that differs among `compare_width`, or `compare_width`.
inline std::size_t find_first_difference(const char* a, const char* b) {
  const std::uint64_t equal_mask = get_equal_mask(a, b) | get_equal_mask(a + 16, b + 16) << 16;
  return static_cast<std::size_t>(std::countr_one(equal_mask));
}

/// The length of the common prefix, up to `limit`. The first `known_length` bytes must be equal.
inline std::size_t get_common_prefix_length(const char* a, const char* b, std::size_t known_length,
                                            std::size_t limit) {
  for (;; known_length += compare_width) {
    const std::size_t equal_count = find_first_difference(a + known_length, b + known_length);
    if ((equal_count < compare_width) | (known_length + compare_width >= limit))
      return std::min(known_length + equal_count, limit);
  }
}

inline std::size_t get_common_prefix_length(std::string_view a, std::string_view b,
                                            std::size_t known_length = 0) {
  return get_common_prefix_length(a.data(), b.data(), known_length, std::min(a.size(), b.size()));
}

/// The byte at `offset` plus one, or 0 at the end. It orders keys whose first `offset` bytes are
/// equal.
inline unsigned get_byte_rank(std::string_view key, std::size_t offset) {
  return (static_cast<unsigned char>(key.data()[offset]) + 1U) *
         static_cast<unsigned>(offset < key.size());
}

/// The eight bytes from `offset` as a big-endian number, with zeros for those past the end.
inline std::uint64_t load_key_word(std::string_view key, std::size_t offset) {
  const auto half_bit_count =
      static_cast<unsigned>(4 * std::min<std::size_t>(key.size() - offset, 8));
  return load_big_endian<std::uint64_t>(key.data() + offset) &
         ~(~std::uint64_t{0} >> half_bit_count >> half_bit_count);
}

}  // namespace faro
