// A most-significant-digit string sort. A range of items is sorted by a digit: the key bytes after
// the range's common prefix, followed by their count. Items with equal digits are duplicates if
// their keys end in the digit, and otherwise form a new range.
#include "sort/entry_index.hpp"

#include <limits>
#include <numeric>

#include "sort/galloping_merge_sort.hpp"
#include "util/byte_compare.hpp"
#include "util/check.hpp"

namespace faro {
namespace {

/// Bounds the scan for a common prefix, which is wasted if the range's last key differs early.
constexpr std::size_t max_prefix_scan_bytes = 512;
constexpr std::size_t item_prefetch_distance = 16;
constexpr std::size_t range_prefetch_distance = 2;

/// `Width` key bytes from the top bit, and below them the count of remaining key bytes, limited to
/// `Width + 1`.
template <std::size_t Width, int CountShift>
struct Digit {
  static constexpr std::size_t width = Width;

  static std::uint64_t load(std::string_view key, std::size_t depth) {
    const std::size_t count = std::min(key.size() - depth, Width + 1);
    return (load_big_endian<std::uint64_t>(key.data() + depth) & masks[count]) |
           std::uint64_t{count} << CountShift;
  }
  static bool ends_key(std::uint64_t digit) {
    return (digit >> CountShift & (std::bit_ceil(Width + 2) - 1)) <= Width;
  }

 private:
  static constexpr auto masks = [] {
    std::array<std::uint64_t, Width + 2> result{};
    for (std::size_t count = 0; count < result.size(); ++count)
      result[count] = ~(~std::uint64_t{0} >> 8 * std::min(count, Width));
    return result;
  }();
};

constexpr int radix_bits = 9;
constexpr int radix_pass_count = 4;
using Histogram = std::array<std::uint32_t, 1 << radix_bits>;

std::size_t get_bucket(std::uint64_t item, int pass) {
  return item >> (64 - radix_bits * (radix_pass_count - pass)) & ((1 << radix_bits) - 1);
}

/// Copies the items to `destination`, at and after the offsets of their buckets.
[[gnu::always_inline]] inline void scatter_items(std::span<const std::uint64_t> items,
                                                 std::uint64_t* destination, int pass,
                                                 Histogram& offsets) {
  // A CPU delays the load of an offset until it knows the addresses of all earlier stores, which
  // depend on earlier offsets. Storing in groups avoids that chain, and is three times as fast.
  constexpr std::size_t group_size = 8;
  for (; items.size() >= group_size; items = items.subspan(group_size)) {
    std::array<std::uint32_t, group_size> indices;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < group_size; ++i) indices[i] = offsets[get_bucket(items[i], pass)]++;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < group_size; ++i) destination[indices[i]] = items[i];
  }
  for (const std::uint64_t item : items) destination[offsets[get_bucket(item, pass)]++] = item;
}

/// Sorts stably by the top 36 bits, least significant first. Returns `items` or `scratch`,
/// whichever holds the result.
std::uint64_t* radix_sort(std::span<std::uint64_t> items, std::uint64_t* scratch) {
  if (std::is_sorted(items.begin(), items.end())) return items.data();
  std::array<Histogram, radix_pass_count> histograms{};
  for (const std::uint64_t item : items) {
    for (int pass = 0; pass < radix_pass_count; ++pass)
      ++histograms[static_cast<std::size_t>(pass)][get_bucket(item, pass)];
  }
  std::uint64_t* source = items.data();
#pragma GCC unroll 4
  for (int pass = 0; pass < radix_pass_count; ++pass) {
    Histogram& offsets = histograms[static_cast<std::size_t>(pass)];
    if (offsets[get_bucket(*source, pass)] == items.size()) continue;
    std::exclusive_scan(offsets.begin(), offsets.end(), offsets.begin(), 0U);
    scatter_items({source, items.size()}, scratch, pass, offsets);
    std::swap(source, scratch);
  }
  return source;
}

}  // namespace

const char* EntryIndex::sort(const char* entries, std::size_t count, const KeyOrder& order) {
  FARO_CHECK(count > 0 && count <= std::numeric_limits<std::uint32_t>::max());
  entries_ = entries;
  storage_.clear();
  items_ = {reinterpret_cast<Item*>(storage_.extend(count * sizeof(Item))), count};
  const char* entry = entries;
  for (Item& item : items_) {
    item = static_cast<Item>(entry - entries);
    entry = Entry::parse_at(entry).end();
  }
  FARO_CHECK(items_.back() <= offset_mask);

  if (!flag_duplicates_if_sorted()) pending_ranges_ = {{items_, 0}};
  while (!pending_ranges_.empty()) {
    const Range range = pending_ranges_.back();
    pending_ranges_.pop_back();
    if (pending_ranges_.size() >= range_prefetch_distance) {
      const std::span<Item> later = (pending_ranges_.end() - range_prefetch_distance)->items;
      for (const Item item : {later.front(), later.back()}) prefetch(get_address(item));
    }
    sort_range(range);
  }
  if (!order.is_bytewise()) sort_by_comparator(order);
  return entry;
}

bool EntryIndex::flag_duplicates_if_sorted() {
  std::string_view previous = get_key(items_.front());
  for (std::size_t i = 1; i < items_.size(); ++i) {
    const std::string_view key = get_key(items_[i]);
    const std::size_t prefix_length = get_common_prefix_length(previous, key);
    const unsigned previous_rank = get_byte_rank(previous, prefix_length);
    const unsigned rank = get_byte_rank(key, prefix_length);
    if (rank < previous_rank) {
      for (Item& item : items_.first(i)) item &= offset_mask;
      return false;
    }
    items_[i] |= static_cast<Item>(rank == previous_rank) << 63;
    previous = key;
  }
  return true;
}

void EntryIndex::sort_range(Range range) {
  if (range.items.size() == 2) return sort_pair(range);
  const std::string_view first = get_key(range.items.front());
  std::size_t prefix_length = std::min(first.size(), range.depth + max_prefix_scan_bytes);
  std::size_t max_key_size = first.size();
  for (const Item item : range.items.subspan(1)) {
    const std::string_view other = get_key(item);
    max_key_size = std::max(max_key_size, other.size());
    prefix_length = get_common_prefix_length(first.data(), other.data(), range.depth,
                                             std::min(prefix_length, other.size()));
    if (prefix_length == range.depth) break;
  }
  if (prefix_length == max_key_size && prefix_length != range.depth) {
    for (Item& item : range.items.subspan(1)) item |= duplicate_flag;
    return;
  }
  range.depth = prefix_length;
  range.items.size() <= max_rank_sort_size ? sort_by_rank(range) : sort_by_radix(range);
}

void EntryIndex::sort_pair(Range range) const {
  const Item first = range.items[0];
  const Item second = range.items[1];
  const std::size_t prefix_length =
      get_common_prefix_length(get_key(first), get_key(second), range.depth);
  const unsigned first_rank = get_byte_rank(get_key(first), prefix_length);
  const unsigned second_rank = get_byte_rank(get_key(second), prefix_length);
  const bool is_swapped = second_rank < first_rank;
  range.items[is_swapped ? 1 : 0] = first;
  range.items[is_swapped ? 0 : 1] = second | static_cast<Item>(first_rank == second_rank) << 63;
}

void EntryIndex::sort_by_rank(Range range) {
  using WideDigit = Digit<7, 0>;
  const std::size_t count = range.items.size();
  std::array<Item, max_rank_sort_size> items;
  for (std::size_t i = 0; i < count; ++i) {
    items[i] = range.items[i];
    // Flipping the top bit makes the signed order that of the digits.
    digits_[i] = static_cast<std::int64_t>(WideDigit::load(get_key(items[i]), range.depth) ^
                                           std::uint64_t{1} << 63);
  }
  RankArray ranks;
  count_smaller(digits_, count, ranks);

  std::array<std::uint8_t, max_rank_sort_size> tie_counts{};  // By rank.
  std::array<std::size_t, max_rank_sort_size> unsorted_ranks;
  std::size_t unsorted_count = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const auto rank = static_cast<std::size_t>(ranks[i]);
    const std::size_t tie_index = tie_counts[rank]++;
    const bool ends_key = WideDigit::ends_key(static_cast<std::uint64_t>(digits_[i]));
    range.items[rank + tie_index] = items[i] | static_cast<Item>(ends_key & (tie_index > 0)) << 63;
    unsorted_ranks[unsorted_count] = rank;
    unsorted_count += static_cast<std::size_t>(!ends_key & (tie_index == 1));
  }
  for (const std::size_t rank : std::span(unsorted_ranks).first(unsorted_count)) {
    pending_ranges_.push_back(
        {range.items.subspan(rank, tie_counts[rank]), range.depth + WideDigit::width});
  }
}

// An item holds the digit above the offset. The offsets ascend, so the top bit of the offset, which
// `radix_sort` also reads, does not change the order.
void EntryIndex::sort_by_radix(Range range) {
  using NarrowDigit = Digit<4, offset_bits>;
  const std::span<Item> items = range.items;
  const char* const entries = entries_;
  for (std::size_t i = 0; i < items.size(); ++i) {
    prefetch(entries + items[std::min(i + item_prefetch_distance, items.size() - 1)] + range.depth);
    items[i] |= NarrowDigit::load(Entry::parse_at(entries + items[i]).key(), range.depth);
  }
  const Item* const sorted =
      radix_sort(items, reinterpret_cast<Item*>(scratch_.reserve_tail(items.size_bytes())));

  for (std::size_t begin = 0, end = 0; begin < items.size(); begin = end) {
    const Item first = sorted[begin];
    const Item flag = NarrowDigit::ends_key(first) ? duplicate_flag : 0;
    items[begin] = first & offset_mask;
    for (++end; end < items.size() && (sorted[end] ^ first) <= offset_mask; ++end)
      items[end] = (sorted[end] & offset_mask) | flag;
    if (end - begin > 1 && flag == 0) {
      pending_ranges_.push_back(
          {items.subspan(begin, end - begin), range.depth + NarrowDigit::width});
    }
  }
}

// The comparator is expensive, so it sorts only the distinct keys that the bytewise sort found.
void EntryIndex::sort_by_comparator(const KeyOrder& order) {
  struct DistinctKey {
    const char* key;
    std::uint32_t key_size;
    std::uint32_t first_index;  // Of its first item, in bytewise order.
  };
  std::vector<DistinctKey> keys;
  keys.reserve(static_cast<std::size_t>(
      std::count_if(items_.begin(), items_.end(), std::not_fn(is_duplicate))));
  for (std::uint32_t i = 0; i < items_.size(); ++i) {
    if (is_duplicate(items_[i])) continue;
    const Entry entry = Entry::parse_at(get_address(items_[i]));
    keys.push_back({entry.key_data, entry.key_size, i});
  }
  const auto less = [&](const DistinctKey& a, const DistinctKey& b) {
    return order.less({a.key, a.key_size}, {b.key, b.key_size});
  };
  if (std::adjacent_find(keys.begin(), keys.end(), std::not_fn(less)) == keys.end()) return;
  std::vector<DistinctKey> merge_buffer;
  galloping_merge_sort(std::span(keys), merge_buffer, less);

  const std::vector<Item> bytewise_items(items_.begin(), items_.end());
  auto out = items_.begin();
  for (std::size_t begin = 0, end = 0; begin < keys.size(); begin = end) {
    const auto tie_start = out;
    do {
      const auto first = bytewise_items.begin() + keys[end].first_index;
      out = std::copy(first, std::find_if_not(first + 1, bytewise_items.end(), is_duplicate), out);
    } while (++end < keys.size() && !less(keys[begin], keys[end]));
    if (end - begin > 1) {  // The comparator finds distinct keys equal: restore input order.
      for (auto item = tie_start; item != out; ++item) *item &= offset_mask;
      std::sort(tie_start, out);
    }
  }
}

}  // namespace faro
