// Highway compiles this file once per instruction set, by including it repeatedly.
#include "util/scan.hpp"

#include <faro/text.hpp>

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "util/scan.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace faro::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t window_size = 64;
using Bytes = hn::CappedTag<std::uint8_t, window_size>;

HWY_INLINE auto match_byte(hn::Vec<Bytes> bytes, char byte) {
  return hn::Eq(bytes, hn::Set(Bytes(), static_cast<std::uint8_t>(byte)));
}

/// Bit i is set if byte i of the window is a line end or one of `delimiters`.
template <class... Chars>
HWY_INLINE std::uint64_t get_delimiter_mask(const char* text, Chars... delimiters) {
  std::uint64_t bits = 0;
  for (std::size_t offset = 0; offset < window_size; offset += hn::Lanes(Bytes())) {
    const auto bytes = hn::LoadU(Bytes(), reinterpret_cast<const std::uint8_t*>(text + offset));
    auto matches = hn::Or(match_byte(bytes, '\n'), match_byte(bytes, '\r'));
    ((matches = hn::Or(matches, match_byte(bytes, delimiters))), ...);
    std::uint64_t vector_bits = 0;
    hn::StoreMaskBits(Bytes(), matches, reinterpret_cast<std::uint8_t*>(&vector_bits));
    bits |= vector_bits << offset;
  }
  return bits;
}

HWY_INLINE std::uint64_t make_low_mask(std::size_t count) {
  return ~std::uint64_t{0} >> (window_size - std::min(count, window_size));
}

/// The result for 0 is unspecified.
HWY_INLINE std::uint32_t count_trailing_zeros(std::uint64_t bits) {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX2
  return static_cast<std::uint32_t>(_tzcnt_u64(bits));
#else
  return static_cast<std::uint32_t>(std::countr_zero(bits));
#endif
}

HWY_NOINLINE std::uint64_t get_word_mask_of_copy(const char* text, std::size_t size) {
  std::array<char, window_size> copy{};
  std::memcpy(copy.data(), text, size);
  return ~get_delimiter_mask(copy.data(), ' ', '\t', '\f') & make_low_mask(size);
}

std::uint64_t get_word_mask(const char* text, std::size_t size) {
  if (!detail::can_load(text, window_size) && size < window_size)
    return get_word_mask_of_copy(text, size);
  return ~get_delimiter_mask(text, ' ', '\t', '\f') & make_low_mask(size);
}

/// Writing surplus offsets, `GroupSize` at a time, is cheaper than a branch on their count.
template <int GroupSize, class... Chars>
HWY_INLINE std::uint32_t* write_offsets(std::string_view text, std::size_t start,
                                        std::uint32_t* out, Chars... delimiters) {
  for (std::size_t offset = start; offset < text.size(); offset += window_size) {
    std::uint64_t bits = get_delimiter_mask(text.data() + offset, delimiters...);
    if (text.size() - offset < window_size) bits &= make_low_mask(text.size() - offset);
    std::uint32_t* const end = out + hwy::PopCount(bits);
    do {
#pragma GCC unroll 8
      for (int i = 0; i < GroupSize; ++i) {
        *out++ = static_cast<std::uint32_t>(offset) + count_trailing_zeros(bits);
        bits &= bits - 1;
      }
    } while (out < end);
    out = end;
  }
  return out;
}

std::uint32_t* write_delimiter_offsets(std::string_view text, std::size_t start, char a, char b,
                                       std::uint32_t* out) {
  if (a != b) return write_offsets<8>(text, start, out, a, b);
  return a == '\n' ? write_offsets<4>(text, start, out) : write_offsets<8>(text, start, out, a);
}

std::size_t count_line_end_bytes(std::string_view text) {
  std::size_t count = 0;
  for (; text.size() > window_size; text.remove_prefix(window_size))
    count += hwy::PopCount(get_delimiter_mask(text.data()));
  if (text.empty()) return count;
  return count + hwy::PopCount(get_delimiter_mask(text.data()) & make_low_mask(text.size()));
}

}  // namespace faro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace faro {

HWY_EXPORT(get_word_mask);
HWY_EXPORT(write_delimiter_offsets);
HWY_EXPORT(count_line_end_bytes);

std::size_t count_line_end_bytes(std::string_view text) {
  return HWY_DYNAMIC_DISPATCH(count_line_end_bytes)(text);
}

std::uint64_t detail::get_word_mask(const char* text, std::size_t size) {
  return HWY_DYNAMIC_DISPATCH(get_word_mask)(text, size);
}

const char* detail::find_word_end(const char* text, const char* end) {
  for (int length = 64; length == 64 && text != end; text += length)
    length = std::countr_one(get_word_mask(text, static_cast<std::size_t>(end - text)));
  return text;
}

std::span<std::uint32_t> find_delimiters(std::string_view text, char a, char b, Buffer& storage) {
  constexpr std::size_t chunk_size = 1 << 14;  // Bounds the storage reserved for a long line.
  storage.clear();
  for (std::size_t start = 0; start < text.size(); start += chunk_size) {
    auto* out =
        reinterpret_cast<std::uint32_t*>(storage.reserve_tail(chunk_size * sizeof(std::uint32_t)));
    out = HWY_DYNAMIC_DISPATCH(write_delimiter_offsets)(text.substr(0, start + chunk_size), start,
                                                        a, b, out);
    storage.commit_tail(reinterpret_cast<char*>(out));
  }
  return {reinterpret_cast<std::uint32_t*>(storage.data()), storage.size() / sizeof(std::uint32_t)};
}

}  // namespace faro
#endif
