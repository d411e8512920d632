#pragma once

#include <limits>

#include "combine/hash_index.hpp"
#include "combine/key_hash.hpp"
#include "combine/key_indices.hpp"
#include "util/byte_compare.hpp"
#include "util/check.hpp"
#include "util/padded_copy.hpp"
#include "util/page_releaser.hpp"

namespace faro {

/// A hash table for keys and payloads of any size. Its rows, each a payload, a key size and a key,
/// are stored contiguously in insertion order. Frequent keys are inserted early, so they share
/// cache lines and pages.
///
/// A batch is looked up in a pipeline of three steps: hash, select a candidate row, and compare.
/// Each step prefetches the data of the next. Only keys that differ from their candidate take the
/// branching path, `find_or_insert`.
class KeyTable {
 public:
  explicit KeyTable(std::size_t payload_size) : payload_size_(align_to_word(payload_size)) {}

  std::size_t size() const { return size_; }
  std::size_t get_memory_bytes() const { return index_.get_memory_bytes() + rows_.size(); }
  /// Whether the next batch grows the index, and the additional memory that this takes.
  bool needs_rehash() const { return size_ > index_.capacity(); }
  std::size_t get_rehash_bytes() const {
    return index_.get_memory_bytes() * (get_growth_factor() - 1);
  }

  void find_or_insert_batch(KeyBatch& batch, KeyIndices indices) {
    if (indices.empty()) return;
    if (index_.capacity() == 0 || needs_rehash()) rehash();
    // Reserving first keeps the payload pointers valid.
    rows_.reserve_tail(batch.bytes.size() + indices.size() * (payload_size_ + 2 * word_size));
    FARO_CHECK(rows_.size() / word_size <= std::numeric_limits<RowIndex>::max() / 4 * 3);
    ProbeState state;
    for (const std::uint32_t i : probe_batch(batch, indices, state))
      find_or_insert(batch, i, state.hashes[i]);
  }

  /// Calls `visit(key, payload)` for each row, and frees the table's memory as it advances.
  void drain(auto visit) {
    index_ = {};
    PageReleaser releaser(rows_.data());
    for (char *row = rows_.data(), *end = row + rows_.size(); row != end;
         row += get_row_size(read_row_key(row))) {
      releaser.release_before(row);
      visit(read_row_key(row), row);
    }
    rows_ = Buffer();
    size_ = 0;
  }

 private:
  using Key = std::string_view;
  using KeySize = std::uint32_t;
  /// Rows are word-aligned, and a RowIndex is an offset in words.
  using RowIndex = HashIndex::RowIndex;

  struct ProbeState {
    PerKey<std::uint64_t> hashes;
    PerKey<std::uint32_t> mismatches;
  };

  /// With this many buckets, a batch fits even in an index that needs a rehash.
  static constexpr std::size_t min_bucket_count = KeyBatch::capacity;

  static constexpr std::size_t vector_size = 16;
  static constexpr std::size_t pipeline_distance = 24;

  /// It compares short keys without a branch on their size.
  static bool equal(Key a, Key b) {
    if (a.size() > max_short_key_size) [[unlikely]]
      return a == b;
    const std::size_t tail_offset = std::max(a.size(), vector_size) - vector_size;
    const std::uint64_t equal_mask = get_equal_mask(a.data(), b.data()) |
                                     get_equal_mask(a.data() + tail_offset, b.data() + tail_offset)
                                         << tail_offset;
    const bool same_size = a.size() == b.size();
    const bool same_bytes = static_cast<std::size_t>(std::countr_one(equal_mask)) >= a.size();
    return same_size & same_bytes;
  }

  std::size_t get_row_size(Key key) const {
    return payload_size_ + align_to_word(sizeof(KeySize) + key.size());
  }
  char* get_row(RowIndex row_index) { return rows_.data() + row_index * word_size; }
  Key read_row_key(const char* row) const {
    return {row + payload_size_ + sizeof(KeySize), load<KeySize>(row + payload_size_)};
  }
  std::size_t get_growth_factor() const { return index_.get_memory_bytes() < (4 << 20) ? 4 : 2; }

  /// Sets each key's payload to its first candidate row, and returns the indices of the keys that
  /// differ from that row's key.
  KeyIndices probe_batch(KeyBatch& batch, KeyIndices indices, ProbeState& state) {
    const HashIndex::View index = index_.get_view();
    if (size_ == 0) {
      for (const std::size_t i : indices) state.hashes[i] = hash_padded_key(batch.get_key(i));
      return indices;
    }
    char* const rows = rows_.data();
    const std::size_t key_offset = payload_size_ + sizeof(KeySize);
    std::size_t mismatch_count = 0;
    // A step below 0 wraps around, and so is out of range too.
    for (std::size_t step = 0; step < indices.size() + 2 * pipeline_distance; ++step) {
      if (step < indices.size()) {
        const std::size_t i = indices[step];
        index.prefetch_bucket(state.hashes[i] = hash_padded_key(batch.get_key(i)));
      }
      if (step - pipeline_distance < indices.size()) {
        const std::size_t i = indices[step - pipeline_distance];
        char* const row = rows + index.get_first_candidate(state.hashes[i]) * word_size;
        prefetch_to_l2(row);
        prefetch_to_l2(row + key_offset + batch.get_key(i).size() - 1);
        batch.payloads[i] = row;
      }
      if (step >= 2 * pipeline_distance) {
        const std::uint32_t i = indices[step - 2 * pipeline_distance];
        state.mismatches[mismatch_count] = i;
        mismatch_count +=
            static_cast<std::size_t>(!equal(batch.get_key(i), read_row_key(batch.payloads[i])));
      }
    }
    return {state.mismatches.data(), mismatch_count};
  }

  void find_or_insert(KeyBatch& batch, std::size_t i, std::uint64_t hash) {
    const Key key = batch.get_key(i);
    const auto new_row_index = static_cast<RowIndex>(rows_.size() / word_size);
    const RowIndex row_index = index_.find_or_insert(hash, new_row_index, [&](RowIndex candidate) {
      return equal(key, read_row_key(get_row(candidate)));
    });
    batch.payloads[i] = get_row(row_index);
    if (row_index != new_row_index) return;
    batch.is_new[i] = true;
    char* const stored_key = rows_.extend(get_row_size(key)) + payload_size_;
    store(stored_key, static_cast<KeySize>(key.size()));
    copy_between_padded(stored_key + sizeof(KeySize), key);
    ++size_;
  }

  void rehash() {
    index_.reset(std::max(min_bucket_count, index_.get_bucket_count() * get_growth_factor()));
    PerKey<std::pair<std::uint64_t, RowIndex>> entries;
    for (std::size_t offset = 0; offset < rows_.size();) {
      std::size_t entry_count = 0;
      for (; entry_count < entries.size() && offset < rows_.size(); ++entry_count) {
        const Key key = read_row_key(rows_.data() + offset);
        entries[entry_count] = {hash_padded_key(key), static_cast<RowIndex>(offset / word_size)};
        index_.get_view().prefetch_bucket(entries[entry_count].first);
        offset += get_row_size(key);
      }
      for (const auto& [hash, row_index] : std::span(entries).first(entry_count))
        index_.find_or_insert(hash, row_index, [](RowIndex /*candidate*/) { return false; });
    }
  }

  std::size_t payload_size_;
  HashIndex index_;
  Buffer rows_;
  std::size_t size_ = 0;
};

}  // namespace faro
