#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "util/check.hpp"
#include "util/detail_names.hpp"

namespace faro {

/// Maps a hash to the indices of candidate rows, by linear probing over 32-byte buckets. It stores
/// no keys, so it stays in cache for much larger tables than the rows do.
class HashIndex {
  struct Bucket;

 public:
  using RowIndex = std::uint32_t;

  /// Clears the index. `bucket_count` must be a power of two.
  void reset(std::size_t bucket_count) {
    FARO_CHECK(bucket_count > 1 && std::has_single_bit(bucket_count));
    pages_.reset();
    pages_ = detail::make_pages(bucket_count * sizeof(Bucket));
    buckets_ = {reinterpret_cast<Bucket*>(pages_.get()), bucket_count};
    shift_ = std::countl_zero(bucket_count - 1);
  }

  std::size_t get_bucket_count() const { return buckets_.size(); }
  std::size_t get_memory_bytes() const { return buckets_.size_bytes(); }
  /// The key count at a load factor of 0.5, at which few keys overflow their home bucket.
  std::size_t capacity() const { return get_bucket_count() * Bucket::capacity / 2; }

  /// Read-only lookups. As a local variable, a view stays in registers.
  struct View {
    const Bucket* buckets;
    int shift;

    void prefetch_bucket(std::uint64_t hash) const { prefetch_to_l2(&buckets[hash >> shift]); }

    /// Returns the first row in the home bucket whose tag matches, without a branch. The caller
    /// must compare the key: the result may be another key's row, or 0.
    RowIndex get_first_candidate(std::uint64_t hash) const {
      const Bucket& bucket = buckets[hash >> shift];
      return bucket.row_indices[get_first_slot(bucket.match_tag(hash) | Bucket::last_slot_mask)];
    }
  };
  View get_view() const { return {buckets_.data(), shift_}; }

  /// Returns the row index for which `is_match` is true. If there is none, inserts `new_row_index`
  /// and returns it.
  RowIndex find_or_insert(std::uint64_t hash, RowIndex new_row_index, auto is_match) {
    for (std::size_t i = hash >> shift_;; i = (i + 1) & (get_bucket_count() - 1)) {
      Bucket& bucket = buckets_[i];
      for (std::uint64_t matches = bucket.match_tag(hash); matches != 0; matches &= matches - 1) {
        const std::size_t slot = get_first_slot(matches);
        if (slot < bucket.size() && is_match(bucket.row_indices[slot]))
          return bucket.row_indices[slot];
      }
      if (bucket.size() < Bucket::capacity) return bucket.insert(hash, new_row_index);
    }
  }

 private:
  struct Bucket {
    static constexpr std::size_t capacity = 6;
    static constexpr std::uint64_t slot_low_bits = 0x010101010101;
    static constexpr std::uint64_t last_slot_mask = std::uint64_t{0x80} << 8 * (capacity - 1);

    std::uint64_t tags;  // One hash byte per slot; the top byte is the number of used slots.
    std::array<RowIndex, capacity> row_indices;

    static std::uint64_t get_tag(std::uint64_t hash) { return hash >> 24 & 0xFF; }
    std::size_t size() const { return tags >> 56; }

    /// Sets the top bit of each byte that equals the hash's tag. Bytes above a match may be false
    /// positives.
    std::uint64_t match_tag(std::uint64_t hash) const {
      const std::uint64_t differences = tags ^ get_tag(hash) * slot_low_bits;
      return (differences - slot_low_bits) & ~differences & slot_low_bits << 7;
    }

    RowIndex insert(std::uint64_t hash, RowIndex row_index) {
      row_indices[size()] = row_index;
      tags += get_tag(hash) << 8 * size() | std::uint64_t{1} << 56;
      return row_index;
    }
  };

  static std::size_t get_first_slot(std::uint64_t matches) {
    return static_cast<std::size_t>(std::countr_zero(matches)) / 8;
  }

  Pages pages_;
  std::span<Bucket> buckets_;
  int shift_ = 0;
};

}  // namespace faro
