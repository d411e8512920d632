#include "sort/sort_buffer.hpp"

#include "util/check.hpp"
#include "util/padded_copy.hpp"

namespace faro {
namespace {

constexpr std::size_t prefetch_distance = 16;

/// A buffer that fits in cache sorts fastest. It is larger only to limit the number of runs.
std::size_t compute_sort_buffer_size(const MemoryBudget& budget, std::uint64_t expected_bytes,
                                     const KeyOrder& order) {
  constexpr std::size_t cache_friendly_bytes = 4 << 20;
  constexpr std::size_t target_run_count = 128;
  return std::min(std::max(cache_friendly_bytes, expected_bytes / target_run_count),
                  order.is_bytewise() ? budget.get_sort_buffer_bytes()
                                      : budget.get_comparator_sort_buffer_bytes());
}

}  // namespace

SortBuffer::SortBuffer(const MemoryBudget& budget, std::uint64_t expected_bytes, KeyOrder order,
                       RunConsumer on_sorted_run)
    : Sink(Encoding::entries),
      order_(std::move(order)),
      on_sorted_run_(std::move(on_sorted_run)),
      block_size_(budget.block_size),
      record_limit_(budget.get_record_limit()),
      max_index_bytes_(2 * budget.get_sort_buffer_bytes()) {
  flush_threshold = compute_sort_buffer_size(budget, expected_bytes, order_);
}

void SortBuffer::flush() {
  // Very short entries become several runs, so that the index stays within its memory.
  const std::size_t max_count =
      std::max<std::size_t>(max_index_bytes_ / EntryIndex::bytes_per_entry, 1);
  const char* entries = bytes.data();
  while (flushed_record_count_ < record_count) {
    const std::size_t count = std::min(record_count - flushed_record_count_, max_count);
    flushed_record_count_ += count;
    entries = index_.sort(entries, count, order_);
    remaining_items_ = index_.get_items();
    // Partition boundaries fall between entries, so a short run needs small entries.
    values_per_entry_ =
        static_cast<std::uint32_t>(std::clamp<std::size_t>(count / 256, 1, Entry::max_value_count));
    // A merge reads all runs at about the same offset. With equal block sizes, those addresses
    // would compete for a few cache sets.
    constexpr std::size_t stagger_step = 40'512;  // The golden section of 64 KiB, in cache lines.
    next_block_limit_ = block_size_ - run_count_ * stagger_step % (block_size_ / 4);
    on_sorted_run_(*this, update_last_key());
  }
  FARO_CHECK(entries == bytes.data() + bytes.size());
  bytes.clear();
}

bool SortBuffer::update_last_key() {
  const auto get_key = [&](EntryIndex::Item item) {
    return Entry::parse_at(index_.get_address(item)).key();
  };
  const bool follows =
      run_count_++ > 0 && !order_.less(get_key(remaining_items_.front()), last_key_);
  last_key_ = get_key(remaining_items_.back());
  return follows;
}

std::string_view SortBuffer::next() {
  block_.clear();
  const std::size_t block_limit = std::exchange(next_block_limit_, block_size_);
  while (!remaining_items_.empty()) {
    const char* prefetch_address = index_.get_address(
        remaining_items_[std::min(prefetch_distance, remaining_items_.size() - 1)]);
    prefetch(prefetch_address);
    prefetch(prefetch_address + 64);

    const char* start = index_.get_address(remaining_items_.front());
    const Entry entry = Entry::parse_at(start);
    const auto size = static_cast<std::size_t>(entry.end() - start);
    if (block_.size() + size > block_limit) [[unlikely]] {
      if (!block_.empty()) break;
      if (entry.key_size + entry.values_size > record_limit_)
        detail::throw_record_too_large(record_limit_);
    }
    remaining_items_ = remaining_items_.subspan(1);
    if (!remaining_items_.empty() && EntryIndex::is_duplicate(remaining_items_.front())) {
      append_group(entry, block_limit);
    } else {
      append_padded(block_, {start, size});
    }
  }
  return block_.view();
}

void SortBuffer::append_group(Entry first, std::size_t block_limit) {
  constexpr std::size_t max_group_bytes = 16 << 10;
  const std::size_t limit = std::min(block_.size() + first.key_size + max_group_bytes, block_limit);
  EntryBuilder group(block_);
  block_.append(first.key());
  group.end_key();
  block_.append(first.values());
  std::uint32_t count = 1;
  for (; count < values_per_entry_ && !remaining_items_.empty() &&
         EntryIndex::is_duplicate(remaining_items_.front());
       ++count) {
    prefetch(index_.get_address(
        remaining_items_[std::min(prefetch_distance, remaining_items_.size() - 1)]));
    const std::string_view values =
        Entry::parse_at(index_.get_address(remaining_items_.front())).values();
    if (block_.size() + values.size() + Entry::long_header_size > limit) break;
    append_padded(block_, values);
    remaining_items_ = remaining_items_.subspan(1);
  }
  group.finish(count);
}

}  // namespace faro
