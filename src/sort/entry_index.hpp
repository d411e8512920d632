#pragma once

#include <span>

#include "sort/key_order.hpp"
#include "sort/rank_sort.hpp"

namespace faro {

/// Sorts a buffer of entries stably and without moving them, by sorting one 64-bit item per entry.
class EntryIndex {
 public:
  using Item = std::uint64_t;

  /// The memory that a bytewise sort needs.
  static constexpr std::size_t bytes_per_entry = 2 * sizeof(Item);

  /// Sorts the first `count` entries, at least one, and returns the address after them. They must
  /// be padded, and start in the first 512 MiB from `entries`.
  const char* sort(const char* entries, std::size_t count, const KeyOrder& order);

  std::span<const Item> get_items() const { return items_; }
  const char* get_address(Item item) const { return entries_ + (item & offset_mask); }
  /// Whether the item's key has the same bytes as the one before it.
  static bool is_duplicate(Item item) { return (item & duplicate_flag) != 0; }

 private:
  static constexpr int offset_bits = 29;
  static constexpr Item offset_mask = (Item{1} << offset_bits) - 1;
  static constexpr Item duplicate_flag = Item{1} << 63;

  /// Items, in input order, whose keys have a common prefix of `depth` bytes.
  struct Range {
    std::span<Item> items;
    std::size_t depth;
  };

  std::string_view get_key(Item item) const { return Entry::parse_at(get_address(item)).key(); }
  /// Returns false, and changes nothing, unless the items are already in order.
  bool flag_duplicates_if_sorted();
  void sort_range(Range range);
  void sort_pair(Range range) const;
  void sort_by_rank(Range range);
  void sort_by_radix(Range range);
  void sort_by_comparator(const KeyOrder& order);

  const char* entries_ = nullptr;
  Buffer storage_;
  Buffer scratch_;
  std::span<Item> items_;
  std::vector<Range> pending_ranges_;
  RankArray digits_{};
};

}  // namespace faro
