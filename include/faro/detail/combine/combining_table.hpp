#pragma once

#include <faro/detail/combine/inline_key.hpp>
#include <faro/detail/util/buffer.hpp>

#include <array>
#include <functional>
#include <memory>
#include <optional>

namespace faro::detail {

/// Keys that are looked up together, so that their cache misses overlap.
struct KeyBatch {
  static constexpr std::size_t capacity = 1024;

  Buffer bytes;
  std::uint32_t size = 0;
  std::array<std::uint32_t, capacity + 1> starts{};
  std::size_t probe_hit_count = 0;  ///< Of other keys, which a ProbeBatch has found meanwhile.

  // The results of `CombiningTable::find_or_insert_batch`.
  std::array<char*, capacity> payloads{};
  std::array<bool, capacity> is_new{};

  std::string_view get_key(std::size_t i) const {
    return {bytes.data() + starts[i], starts[i + 1] - starts[i]};
  }
};

/// A type-erased hash table from encoded keys to fixed-size payloads.
class CombiningTable {
 public:
  using RowVisitor = std::function<void(std::string_view key, const char* payload)>;

  struct Layout {
    std::size_t memory;
    std::optional<std::size_t> key_size;  ///< Set if all keys have the same size.
    std::size_t payload_size;
  };

  /// Keys of a fixed size up to this one, and other keys below it, can be stored in InlineSlots.
  static constexpr std::size_t max_inline_key_size = 2 * word_size;
  static constexpr std::size_t get_inline_word_count(std::size_t fixed_key_size) {
    return fixed_key_size > 0 && fixed_key_size <= word_size ? 1 : 2;
  }

  static std::unique_ptr<CombiningTable> make(const Layout& layout);
  virtual ~CombiningTable() = default;

  virtual std::size_t size() const = 0;
  /// The part of `Layout::memory` that the index and the rows do not use.
  virtual std::size_t get_available_bytes() const = 0;

  /// The slots of the short keys, which remain valid until the table is next modified.
  virtual InlineSlots get_inline_slots() const = 0;

  /// Sets `batch.payloads`, which remain valid until the next call. `batch.is_new` is true only for
  /// the first occurrence of an inserted key, whose payload is uninitialised.
  virtual void find_or_insert_batch(KeyBatch& batch) = 0;

  /// Whether the table must be drained before the next batch. `external_bytes` is the memory that
  /// its payloads refer to.
  virtual bool is_full(std::size_t external_bytes) const = 0;

  /// Calls `visit` for each row, and clears the table. Returns the number of records that should
  /// bypass the table next, which is 0 unless it combined few records.
  virtual std::uint64_t drain(const RowVisitor& visit) = 0;
};

}  // namespace faro::detail
