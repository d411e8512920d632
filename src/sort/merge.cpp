// A k-way merge by a loser tree with offset-value codes.
//
// The current keys of many runs have long common prefixes, so their first bytes rarely order them.
// A code instead describes a key relative to a smaller base key: by the first four-byte column in
// which they differ, and by the key's value in that column. The base of each loser is the key that
// won against it, and the base of a source's next key is the key last written. Codes with the same
// base order as their keys do, and the larger code is also valid with the smaller key as its base.
// A comparison is therefore one integer comparison, and only equal codes require the keys.
#include "sort/merge.hpp"

#include "util/byte_compare.hpp"
#include "util/check.hpp"
#include "util/padded_copy.hpp"

namespace faro {
namespace {

/// From the most significant bit: 20 bits of `column_count` minus the column index, 32 bits of
/// column value, and 12 bits of source index.
using Code = std::uint64_t;

constexpr int source_bits = 12;
constexpr int column_shift = 32 + source_bits;
constexpr Code source_mask = (Code{1} << source_bits) - 1;
constexpr Code duplicate_code = 0;  // The key equals its base.
constexpr Code exhausted_code = ~source_mask;
constexpr std::size_t column_width = 4;
constexpr std::size_t column_count = (1 << 20) - 2;
/// For a key that needs a full comparison: with a comparator, or beyond the last column.
constexpr Code unordered_code = Code{1} << column_shift;

/// Returns the code of `key` for a base key with which it has `prefix_length` bytes in common.
Code make_code(std::string_view key, std::size_t prefix_length) {
  const std::size_t column = prefix_length / column_width;
  Code code = (column_count - column) << column_shift |
              load_key_word(key, column * column_width) >> 32 << source_bits;
  if (column >= column_count - 1) [[unlikely]]
    code = unordered_code;
  return code & -static_cast<Code>(prefix_length != key.size());
}

template <bool IsBytewise>
class LoserTree final : public BlockSource {
 public:
  LoserTree(BlockSources sources, const KeyOrder& order, std::size_t block_size)
      : sources_(std::move(sources)),
        order_(order),
        block_size_(block_size),
        cursors_(std::bit_ceil(sources_.size())),  // Equal path lengths aid branch prediction.
        losers_(cursors_.size()) {}

  std::string_view next() override {
    if (!std::exchange(is_initialized_, true)) winner_ = build_subtree(1);
    block_.clear();
    Code* const losers = losers_.data();
    const std::size_t leaf_count = cursors_.size();
    Code winner = winner_;
    while (winner < exhausted_code) {
      const std::size_t source = winner & source_mask;
      Cursor& cursor = cursors_[source];
      const auto size = static_cast<std::size_t>(cursor.entry_end - cursor.entry);
      if (block_.size() + size > block_size_ && !block_.empty()) break;
      const char* const copy = append_padded(block_, {cursor.entry, size});

      if (cursor.entry_end != cursor.block_end) [[likely]] {
        winner = cursor.next_code | source;
        advance(cursor);
      } else {
        winner = read_next_block(source, Entry::parse_at(copy).key());
      }
      for (std::size_t node = (leaf_count + source) / 2; node > 0; node /= 2)
        compare_and_swap_codes(winner, losers[node]);
    }
    winner_ = winner;
    return block_.view();
  }

 private:
  struct Cursor {
    std::string_view key;
    const char* entry = nullptr;
    const char* entry_end = nullptr;
    const char* block_end = nullptr;
    /// The code of the block's next entry. It is computed in advance, so that the comparisons
    /// overlap with the memory access for the entry after it.
    Code next_code = 0;
  };

  static Code make_successor_code(std::string_view previous, std::string_view key) {
    if (IsBytewise) return make_code(key, get_common_prefix_length(previous, key));
    return has_predecessor(previous) && previous == key ? duplicate_code : unordered_code;
  }

  static void advance(Cursor& cursor) {
    cursor.entry = cursor.entry_end;
    const Entry entry = Entry::parse_at(cursor.entry);
    cursor.key = entry.key();
    cursor.entry_end = entry.end();
    prefetch_to_l2(cursor.entry_end + 256);
    prefetch_to_l2(cursor.entry_end + 320);
    if (cursor.entry_end != cursor.block_end) [[likely]]
      cursor.next_code = make_successor_code(cursor.key, Entry::parse_at(cursor.entry_end).key());
  }

  static bool has_predecessor(std::string_view previous) {
    return previous.data() != sentinel_key.data();
  }

  Code read_next_block(std::size_t source, std::string_view previous) {
    const std::string_view block = source < sources_.size() ? sources_[source]->next() : "";
    if (block.empty()) return exhausted_code | source;
    Cursor& cursor = cursors_[source];
    cursor.entry_end = block.data();
    cursor.block_end = block.data() + block.size();
    advance(cursor);
    FARO_CHECK(cursor.entry_end <= cursor.block_end);
    FARO_CHECK(!IsBytewise || previous <= cursor.key);
    return make_successor_code(previous, cursor.key) | source;
  }

  /// Initialises the losers of the subtree at `node`, and returns its winner.
  Code build_subtree(std::size_t node) {
    if (node >= cursors_.size())
      return read_next_block(node - cursors_.size(), {sentinel_key.data(), 0});
    Code winner = build_subtree(2 * node);
    losers_[node] = build_subtree(2 * node + 1);
    compare_and_swap_codes(winner, losers_[node]);
    return winner;
  }

  /// Stores the smaller code in `winner`, and the larger in `loser`.
  void compare_and_swap_codes(Code& winner, Code& loser) const {
    const Code a = winner;
    const Code b = loser;
    if (((a ^ b) <= source_mask) & (a > source_mask)) [[unlikely]] {
      winner = break_tie(std::min(a, b), std::max(a, b), loser);
    } else {
      winner = std::min(a, b);
      loser = a ^ b ^ winner;
    }
  }

  /// Compares the keys of two equal codes, of which `first` has the lower source index. Returns the
  /// winner, and stores the loser's code, relative to the winner, in `loser`.
  [[gnu::noinline]] Code break_tie(Code first, Code second, Code& loser) const {
    loser = second;
    if (first >= exhausted_code) return first;
    const std::string_view first_key = cursors_[first & source_mask].key;
    const std::string_view second_key = cursors_[second & source_mask].key;
    if constexpr (IsBytewise) {
      const std::size_t known_length = (column_count - (first >> column_shift)) * column_width;
      const std::size_t prefix_length =
          get_common_prefix_length(first_key, second_key, known_length);
      const bool second_wins =
          get_byte_rank(second_key, prefix_length) < get_byte_rank(first_key, prefix_length);
      const Code winner = first ^ ((first ^ second) & -static_cast<Code>(second_wins));
      const std::size_t loser_source = (first ^ second ^ winner) & source_mask;
      loser = make_code(cursors_[loser_source].key, prefix_length) | loser_source;
      return winner;
    }
    if (!order_.less(second_key, first_key)) return first;
    loser = first;
    return second;
  }

  static constexpr std::array<char, detail::padding> sentinel_key{};

  BlockSources sources_;
  const KeyOrder& order_;
  std::size_t block_size_;
  std::vector<Cursor> cursors_;
  std::vector<Code> losers_;
  Code winner_ = exhausted_code;
  bool is_initialized_ = false;
  Buffer block_;
};

}  // namespace

std::unique_ptr<BlockSource> merge(BlockSources sources, const KeyOrder& order,
                                   std::size_t block_size) {
  FARO_CHECK(sources.size() <= source_mask + 1);
  if (sources.empty()) return std::make_unique<BlockReader>(Blocks());
  if (sources.size() == 1) return std::move(sources.front());
  if (order.is_bytewise())
    return std::make_unique<LoserTree<true>>(std::move(sources), order, block_size);
  return std::make_unique<LoserTree<false>>(std::move(sources), order, block_size);
}

BlockSources make_readers(std::vector<Run> runs) {
  BlockSources readers;
  for (Run& run : runs) readers.push_back(std::make_unique<BlockReader>(std::move(run)));
  return readers;
}

void limit_fan_in(std::vector<Run>& runs, std::size_t memory, const KeyOrder& order,
                  BlockStore& store) {
  constexpr std::size_t max_fan_in = 512;
  FARO_CHECK(memory >= max_fan_in);
  const auto get_read_memory = [&](const Run& run) {
    std::size_t read_memory = memory / max_fan_in;
    for (const auto& block : run)
      read_memory = std::max(read_memory, block->is_in_memory() ? 0 : block->size());
    return read_memory;
  };
  std::size_t total_memory = 0;
  for (const Run& run : runs) total_memory += get_read_memory(run);

  while (total_memory > memory && runs.size() > 1) {
    std::vector<Run> merged_runs;
    for (auto next = runs.begin(); next != runs.end();) {
      std::vector<Run> group;
      std::size_t read_memory = 0;
      const auto should_extend_group = [&] {
        if (group.size() < 2) return group.empty() || total_memory > memory;
        return read_memory + get_read_memory(*next) <= memory &&
               total_memory - read_memory + store.get_block_size() > memory;
      };
      for (; next != runs.end() && should_extend_group(); ++next) {
        read_memory += get_read_memory(*next);
        group.push_back(std::move(*next));
      }
      merged_runs.push_back(group.size() == 1 ? std::move(group.front())
                                              : store.drain(*merge(make_readers(std::move(group)),
                                                                   order, store.get_block_size())));
      total_memory = total_memory - read_memory + get_read_memory(merged_runs.back());
    }
    runs = std::move(merged_runs);
  }
}

}  // namespace faro
