// The keys and slots of the combining table for short keys.
#pragma once

#include <faro/detail/util/bytes.hpp>
#include <faro/detail/util/prefetch.hpp>

#include <array>

namespace faro::detail {

inline constexpr std::size_t word_size = 8;

constexpr std::size_t align_to_word(std::size_t size) {
  return (size + word_size - 1) / word_size * word_size;
}

/// A short key, padded with zeros to whole words, so that no operation branches on its size.
template <std::size_t WordCount>
struct InlineKey {
  static constexpr std::size_t capacity = WordCount * word_size;

  std::array<std::uint64_t, WordCount> words;

  /// `capacity` bytes must be loadable from `bytes`.
  static InlineKey load_bytes(const char* bytes, std::size_t size) {
    InlineKey key;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < WordCount; ++i) {
      key.words[i] = load<std::uint64_t>(bytes + i * word_size) &
                     load<std::uint64_t>(size_masks.data() + (capacity + i * word_size) - size);
    }
    return key;
  }

  /// Stores the size plus one in the last byte, so `size` must be below `capacity`.
  static InlineKey load_with_size(const char* bytes, std::size_t size) {
    InlineKey key = load_bytes(bytes, size);
    key.words.back() |= std::uint64_t{size + 1} << 56;
    return key;
  }

  /// The bytes of a stored key. `fixed_size` is 0 if it is from `load_with_size`.
  static std::string_view get_bytes(const void* stored, std::size_t fixed_size) {
    const auto* bytes = static_cast<const char*>(stored);
    return {bytes,
            fixed_size != 0 ? fixed_size : static_cast<std::size_t>(bytes[capacity - 1] - 1)};
  }

  bool is_zero() const { return (words.front() | words.back()) == 0; }

  bool is_at(const char* stored) const {
    static_assert(WordCount <= 2);
    return ((words.front() ^ load<std::uint64_t>(stored)) |
            (words.back() ^ load<std::uint64_t>(stored + capacity - word_size))) == 0;
  }

  std::uint64_t compute_hash() const {
    constexpr std::array<std::uint64_t, 4> seeds = {0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F,
                                                    0x165667B19E3779F9, 0x85EBCA77C2B2AE63};
    std::uint64_t hash = 0;
#pragma GCC unroll 2
    for (std::size_t i = 0; i < WordCount; i += 2) {
      const __uint128_t product = __uint128_t{words[i] ^ seeds[i]} *
                                  ((i + 1 < WordCount ? words[i + 1] : 0) ^ seeds[i + 1]);
      hash += static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
    }
    return hash * seeds[0];
  }

 private:
  alignas(64) static constexpr auto size_masks = [] {
    std::array<std::uint8_t, 2 * capacity> masks{};
    for (std::size_t i = 0; i < capacity; ++i) masks[i] = 0xFF;
    return masks;
  }();
};

/// An array of slots, each an InlineKey followed by a payload. An empty slot's key is zero.
struct InlineSlots {
  char* begin = nullptr;
  std::size_t count = 0;  ///< A power of two, or 0.
  std::size_t shift = 0;  ///< 64 - log2(count).

  /// The slots are in the order of their hashes, so a rehash writes sequentially.
  char* get_home(const auto& key, std::size_t slot_size) const {
    return begin + (key.compute_hash() >> shift) * slot_size;
  }
};

/// Prefetches that miss the TLB complete slowly, so they are best spread among other work.
inline void prefetch_slot(const char* slot, std::size_t slot_size) {
  prefetch_to_l2(slot);
  if ((slot_size & (slot_size - 1)) != 0) prefetch_to_l2(slot + slot_size - 1);
}

}  // namespace faro::detail
