#pragma once

#include "combine/key_indices.hpp"
#include "util/check.hpp"
#include "util/page_releaser.hpp"

namespace faro {

/// A hash table for short keys, with linear probing. A slot holds the key and the payload, so a
/// lookup misses the cache at most once.
///
/// A batch is looked up in passes. The first finds and prefetches each key's home slot, the second
/// compares the keys without a branch, and only those that differ probe further. Frequent keys are
/// inserted early, so they are nearly always in their home slots.
template <std::size_t WordCount>
class InlineTable {
 public:
  explicit InlineTable(std::size_t payload_size)
      : slot_size_(sizeof(Key) + align_to_word(payload_size)) {}

  std::size_t size() const { return size_; }
  const detail::InlineSlots& get_slots() const { return slots_; }
  std::size_t get_memory_bytes() const { return slots_.count * slot_size_; }
  /// Whether the next batch grows the table, and the additional memory that this takes.
  bool needs_rehash() const {
    return size_ > (is_small() ? slots_.count / 4 : slots_.count / 3 * 2);
  }
  std::size_t get_rehash_bytes() const {
    return (get_next_slot_count() - slots_.count) * slot_size_;
  }

  /// `load_key(i)` returns the InlineKey for index `i` of the batch. It must not be zero.
  void find_or_insert_batch(KeyBatch& batch, KeyIndices indices, auto load_key) {
    if (indices.empty()) return;
    if (slots_.count == 0 || needs_rehash()) rehash();
    PerKey<Key> keys;
    const detail::InlineSlots slots = slots_;
    const std::size_t slot_size = slot_size_;
    for (const std::uint32_t i : indices) {
      const Key key = load_key(i);
      keys[i] = key;
      batch.payloads[i] = slots.get_home(key, slot_size) + sizeof(Key);
      detail::prefetch_slot(batch.payloads[i] - sizeof(Key), slot_size);
    }
    PerKey<std::uint32_t> mismatches;
    std::size_t mismatch_count = 0;
    for (const std::uint32_t i : indices) {
      mismatches[mismatch_count] = i;
      mismatch_count += static_cast<std::size_t>(!keys[i].is_at(batch.payloads[i] - sizeof(Key)));
    }
    const KeyIndices unresolved(mismatches.data(), mismatch_count);
    for (const std::uint32_t i : unresolved) prefetch(batch.payloads[i] + 2 * slot_size);
    for (const std::uint32_t i : unresolved) {
      char* const slot = probe(batch.payloads[i] - sizeof(Key), keys[i]);
      const bool is_new = Key().is_at(slot);
      store(slot, keys[i]);
      batch.payloads[i] = slot + sizeof(Key);
      batch.is_new[i] = is_new;
      size_ += static_cast<std::size_t>(is_new);
    }
  }

  /// Calls `visit(stored key, payload)` for each row, and frees the table's memory as it advances.
  void drain(auto visit) {
    drain_slots(std::move(pages_), std::exchange(slots_, {}),
                [&](const char* slot) { visit(slot, slot + sizeof(Key)); });
    size_ = 0;
  }

 private:
  using Key = InlineKey<WordCount>;

  /// With this many slots, a batch fits even in a table that almost needs a rehash.
  static constexpr std::size_t min_slot_count = 2 * KeyBatch::capacity;

  /// A small table has a low load factor, and grows in large steps.
  bool is_small() const { return slots_.count <= 16 * min_slot_count; }
  std::size_t get_next_slot_count() const {
    return std::max(min_slot_count, slots_.count * (is_small() ? 4 : 2));
  }

  /// The first slot from `slot` that is empty or holds `key`.
  char* probe(char* slot, const Key& key) const {
    const char* const end = slots_.begin + get_memory_bytes();
    while (!key.is_at(slot) && !Key().is_at(slot)) {
      slot += slot_size_;
      if (slot == end) [[unlikely]]
        slot = slots_.begin;
    }
    return slot;
  }

  void drain_slots(Pages pages, detail::InlineSlots slots, auto visit) const {
    const std::size_t slot_size = slot_size_;
    PageReleaser releaser(pages.get());
    for (std::size_t first = 0; first < slots.count; first += KeyBatch::capacity) {
      PerKey<const char*> used_slots;
      std::size_t used_count = 0;
      for (std::size_t i = first; i < first + KeyBatch::capacity; ++i) {
        used_slots[used_count] = slots.begin + i * slot_size;
        used_count += static_cast<std::size_t>(!Key().is_at(slots.begin + i * slot_size));
      }
      for (const char* slot : std::span(used_slots).first(used_count)) visit(slot);
      releaser.release_before(slots.begin + first * slot_size);
    }
  }

  void rehash() {
    const detail::InlineSlots old_slots = slots_;
    const std::size_t count = get_next_slot_count();
    // The kernel aligns a mapping to huge pages only if it consists of whole ones.
    const std::size_t bytes = count * slot_size_;
    const std::size_t padding =
        bytes < detail::huge_page_size ? detail::padding : detail::huge_page_size;
    Pages old_pages = std::exchange(pages_, detail::make_pages(bytes + padding));
    slots_ = {pages_.get(), count, static_cast<std::size_t>(std::countl_zero(count - 1))};
    drain_slots(std::move(old_pages), old_slots, [this](const char* slot) {
      const auto key = load<Key>(slot);
      std::memcpy(probe(slots_.get_home(key, slot_size_), key), slot, slot_size_);
    });
  }

  std::size_t slot_size_;
  Pages pages_;
  detail::InlineSlots slots_;
  std::size_t size_ = 0;
};

}  // namespace faro
