// Assigns keys to tables by their size, and has the policy for draining and bypassing them.
#include <faro/detail/combine/combining_table.hpp>

#include <numeric>

#include "combine/inline_table.hpp"
#include "combine/key_table.hpp"

namespace faro::detail {
namespace {

/// Above this size, the table grows only while lookups find existing keys.
constexpr std::size_t soft_key_limit = 1 << 20;
/// Above this ratio of new keys to lookups, too few lookups find existing keys.
constexpr double max_new_key_ratio = 0.9;
/// The window of the moving average of that ratio.
constexpr double averaged_batch_count = 16;
/// A table that reduced N records by less than 20% is bypassed for `bypass_factor` * N records.
constexpr std::uint64_t bypass_factor = 16;
/// Half of the range that a HashIndex::RowIndex can address.
constexpr std::size_t max_table_bytes = std::size_t{16} << 30;

/// Empty slots take as much memory as used ones, so an InlineTable suits only small payloads and
/// budgets that dwarf its minimum size.
constexpr std::size_t max_inline_payload_size = 48;
constexpr std::size_t min_inline_memory = 2 << 20;

constexpr auto all_indices = [] {
  PerKey<std::uint32_t> indices{};
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}();

/// Moves the indices for which `is_selected` is true from `indices` to the result. The two are then
/// stored in `remaining` and `selected`.
KeyIndices select_indices(KeyIndices& indices, PerKey<std::uint32_t>& selected,
                          PerKey<std::uint32_t>& remaining, auto is_selected) {
  std::size_t selected_count = 0;
  std::size_t remaining_count = 0;
  for (const std::uint32_t i : indices) {
    const auto increment = static_cast<std::size_t>(is_selected(i));
    selected[selected_count] = remaining[remaining_count] = i;
    selected_count += increment;
    remaining_count += 1 - increment;
  }
  indices = {remaining.data(), remaining_count};
  return {selected.data(), selected_count};
}

class BoundedTable final : public CombiningTable {
 public:
  explicit BoundedTable(const Layout& layout)
      : memory_(std::min(layout.memory, max_table_bytes)),
        is_inline_(layout.payload_size <= max_inline_payload_size && memory_ >= min_inline_memory &&
                   layout.key_size.value_or(0) <= max_inline_key_size),
        fixed_key_size_(layout.key_size.value_or(0)),
        one_word_table_(layout.payload_size),
        two_word_table_(layout.payload_size),
        general_table_(layout.payload_size) {}

  std::size_t size() const override {
    return sum_tables([](const auto& table) { return table.size(); });
  }
  std::size_t get_available_bytes() const override {
    return memory_ - std::min(memory_, get_memory_bytes());
  }

  InlineSlots get_inline_slots() const override {
    return has_one_word_keys() ? one_word_table_.get_slots() : two_word_table_.get_slots();
  }

  void find_or_insert_batch(KeyBatch& batch) override {
    FARO_CHECK(batch.size <= KeyBatch::capacity && batch.starts[batch.size] == batch.bytes.size());
    const std::size_t lookup_count = batch.size + std::exchange(batch.probe_hit_count, 0);
    if (lookup_count == 0) return;
    const std::size_t previous_size = size();
    batch.is_new.fill(false);
    KeyIndices indices = std::span(all_indices).first(batch.size);
    if (is_inline_ && fixed_key_size_ == 0) {
      look_up_sized_keys(batch, indices);
    } else if (is_inline_ && has_one_word_keys()) {
      look_up_fixed_keys(one_word_table_, batch, indices);
    } else if (is_inline_) {
      look_up_fixed_keys(two_word_table_, batch, indices);
    }
    general_table_.find_or_insert_batch(batch, indices);
    record_count_ += lookup_count;
    const double batch_ratio =
        static_cast<double>(size() - previous_size) / static_cast<double>(lookup_count);
    new_key_ratio_ += (batch_ratio - new_key_ratio_) / averaged_batch_count;
  }

  bool is_full(std::size_t external_bytes) const override {
    const std::size_t rehash_bytes = sum_tables(
        [](const auto& table) { return table.needs_rehash() ? table.get_rehash_bytes() : 0; });
    const bool should_grow = size() < soft_key_limit || new_key_ratio_ < max_new_key_ratio;
    return (rehash_bytes > 0 && !should_grow) ||
           get_memory_bytes() + rehash_bytes + external_bytes > memory_;
  }

  std::uint64_t drain(const RowVisitor& visit) override {
    const std::size_t key_count = size();
    general_table_.drain(std::cref(visit));
    drain_inline_table(one_word_table_, visit);
    drain_inline_table(two_word_table_, visit);
    const std::uint64_t record_count = std::exchange(record_count_, 0);
    return record_count > key_count + key_count / 4 ? 0 : bypass_factor * record_count;
  }

 private:
  std::size_t sum_tables(auto get_term) const {
    return get_term(one_word_table_) + get_term(two_word_table_) + get_term(general_table_);
  }
  bool has_one_word_keys() const { return get_inline_word_count(fixed_key_size_) == 1; }
  std::size_t get_memory_bytes() const {
    return sum_tables([](const auto& table) { return table.get_memory_bytes(); });
  }

  /// Looks up the keys that fit in an InlineKey with their size, and removes them from `indices`.
  void look_up_sized_keys(KeyBatch& batch, KeyIndices& indices) {
    using Key = InlineKey<2>;
    const auto get_size = [&batch](std::size_t i) { return batch.starts[i + 1] - batch.starts[i]; };
    std::uint32_t size_bits = 0;
    for (std::size_t i = 0; i < batch.size; ++i) size_bits |= get_size(i);
    const KeyIndices selected =
        size_bits < Key::capacity
            ? std::exchange(indices, {})
            : select_indices(indices, selected_, remaining_,
                             [=](std::size_t i) { return get_size(i) < Key::capacity; });
    two_word_table_.find_or_insert_batch(
        batch, selected, [&batch, get_size, bytes = batch.bytes.data()](std::size_t i) {
          return Key::load_with_size(bytes + batch.starts[i], get_size(i));
        });
  }

  /// A key of zeros marks an empty slot, so it remains in `indices`.
  template <std::size_t WordCount>
  void look_up_fixed_keys(InlineTable<WordCount>& table, KeyBatch& batch, KeyIndices& indices) {
    const auto load_key = [bytes = batch.bytes.data(), size = fixed_key_size_](std::size_t i) {
      return InlineKey<WordCount>::load_bytes(bytes + i * size, size);
    };
    const auto is_nonzero = [=](std::size_t i) { return !load_key(i).is_zero(); };
    table.find_or_insert_batch(batch, select_indices(indices, selected_, remaining_, is_nonzero),
                               load_key);
  }

  template <std::size_t WordCount>
  void drain_inline_table(InlineTable<WordCount>& table, const RowVisitor& visit) {
    table.drain([&](const char* key, const char* payload) {
      visit(InlineKey<WordCount>::get_bytes(key, fixed_key_size_), payload);
    });
  }

  std::size_t memory_;
  bool is_inline_;
  std::size_t fixed_key_size_;  // 0 if the tables store each key's size.
  InlineTable<1> one_word_table_;
  InlineTable<2> two_word_table_;
  KeyTable general_table_;
  PerKey<std::uint32_t> selected_{};
  PerKey<std::uint32_t> remaining_{};
  std::uint64_t record_count_ = 0;
  double new_key_ratio_ = 1;  // An exponential moving average.
};

}  // namespace

std::unique_ptr<CombiningTable> CombiningTable::make(const Layout& layout) {
  return std::make_unique<BoundedTable>(layout);
}

}  // namespace faro::detail
