// The shuffled records of one input of a join. A key is the join key, followed by a JoinRole.
#pragma once

#include "table/key_codec.hpp"
#include "table/table_node.hpp"

namespace faro {

/// A key that has a null matches nothing.
enum class JoinRole : char { build, probe, left_with_null, right_with_null };

inline JoinRole get_role(std::string_view key) { return static_cast<JoinRole>(key.back()); }
inline std::string_view remove_role(std::string_view key) { return {key.data(), key.size() - 1}; }

/// A Bloom filter with one hash function. Keys must be padded.
class KeyFilter {
 public:
  explicit KeyFilter(std::uint64_t key_count) : bits_(std::bit_ceil(32 * key_count + 2)) {}

  void insert(std::string_view key) { bits_[get_bit_index(key)] = true; }
  bool may_contain(std::string_view key) const { return bits_[get_bit_index(key)]; }

 private:
  std::size_t get_bit_index(std::string_view key) const;

  std::vector<bool> bits_;
};

/// A shuffled value is a sequence of length-prefixed fragments, each of which holds adjacent
/// columns of the result.
struct JoinSide {
  JoinRole null_role;
  bool keeps_unmatched;
  JoinRole role = JoinRole::build;
  Projection projection{};
  KeyCodec keys{};
  std::vector<RowCodec> fragments{};
  TableInput input{};
  DatasetPointer sorted{};                ///< Its shuffled records, if an earlier stage made them.
  std::optional<KeyFilter> other_keys{};  ///< The keys of the other side, if they were broadcast.

  /// Returns one row's value, and advances `cursor`.
  std::string_view read_value(const char*& cursor) const {
    const char* const start = cursor;
    for (std::size_t i = 0; i < fragments.size(); ++i) read_length_prefixed(cursor);
    return {start, cursor};
  }

  /// Writes each row of sorted blocks as an entry, with the current `role`, and passes its key to
  /// `on_key` unless that has a null. Returns the row count.
  std::uint64_t copy_rows(BlockSource& blocks, Sink& sink, auto on_key) const {
    std::uint64_t row_count = 0;
    EntryReader entries(blocks);
    for (Entry entry; entries.next(entry); row_count += entry.count) {
      const bool has_null = get_role(entry.key()) == null_role;
      const auto append_key = [&](Buffer& out) {
        out.append(remove_role(entry.key()));
        out.push_back(static_cast<char>(has_null ? null_role : role));
      };
      const char* cursor = entry.values().data();
      for (std::uint32_t i = 0; i < entry.count; ++i) {
        if (!has_null) on_key(entry.key());
        detail::write_entry(sink, append_key, [&](Buffer& out) { out.append(read_value(cursor)); });
      }
    }
    return row_count;
  }

  /// Adds an input to `stage`, which refers to this side.
  void add_to_stage(detail::Stage& stage) const;
};

}  // namespace faro
