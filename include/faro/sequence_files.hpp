// Input from Hadoop's SequenceFiles: uncompressed, record-compressed or block-compressed.
#pragma once

#include <faro/detail/types/decode_buffer.hpp>
#include <faro/detail/types/schema.hpp>
#include <faro/split.hpp>

namespace faro {
namespace detail {

/// Reads the records of a split as compact rows.
class SequenceRows {
 public:
  explicit SequenceRows(Split& split);
  ~SequenceRows();

  const RecordType& get_record_type() const;
  /// Throws unless the file holds these types.
  void check_types(const Schema& key, const Schema& value) const;

  /// Fills `rows`, and returns the row count: 0 at the end of the split.
  std::size_t read_rows(Buffer& rows);
  /// The current read offset in the file, for error messages.
  std::uint64_t get_offset() const;

 private:
  class Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace detail

/// Reads SequenceFiles that hold these types, and calls `map(key, value, out)`.
template <class Key, class Value>
struct SequenceFiles {
  static constexpr bool splittable = true;
  static constexpr std::array<InputOption, 0> options{};

  void read(Split& split, auto&& map) const {
    detail::SequenceRows reader(split);
    reader.check_types(detail::make_schema<Key>(), detail::make_schema<Value>());
    detail::DecodeBuffer<Key> key;
    detail::DecodeBuffer<Value> value;
    detail::Buffer rows;
    const RecordLocator locator(split, [&] {
      return RecordLocation{"before byte " + std::to_string(reader.get_offset()),
                            to_text(key.get()) + '\t' + to_text(value.get())};
    });
    while (std::size_t row_count = reader.read_rows(rows)) {
      for (const char* row = rows.data(); row_count > 0; --row_count) {
        key.read_value(row);
        map(key.get(), value.read_value(row));
      }
    }
  }
};

}  // namespace faro
