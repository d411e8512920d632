// Converts between record batches and rows in the compact form of encoding.hpp, which is also what
// output formats read. A nullable column is an optional. So is an element of a variable-size list.
#pragma once

#include <faro/record_batch.hpp>

#include <array>

#include "types/rows.hpp"

namespace faro {

/// The type of an output whose records are rows of `schema`.
RecordType make_record_type(const TableSchema& schema);

/// Encodes and decodes the values of one column.
class ValueCodec {
 public:
  explicit ValueCodec(const ColumnSchema& column);

  [[gnu::always_inline]] void encode(Buffer& out, const Column& column, std::size_t row) const {
    if (column.validity == nullptr) return encode_value(out, column, row, true);
    encode_value(out, column, row, !column.is_null(row));
  }

  /// Appends the value at `cursor` to `builder`, and advances `cursor`.
  void decode(const char*& cursor, ColumnBuilder& builder) const;

 private:
  enum class Layout { word, half_word, string, other };

  /// It does not branch on `is_valid` in a nullable column, because that would be mispredicted.
  [[gnu::always_inline]] void encode_value(Buffer& out, const Column& column, std::size_t row,
                                           bool is_valid) const {
    if (layout_ == Layout::other || flag_size_ + std::size_t{is_valid} == 0) [[unlikely]]
      return encode_general(out, column, row);
    if (layout_ == Layout::word)
      return encode_fixed(out, column.get_value<std::uint64_t>(row), is_valid);
    if (layout_ == Layout::half_word)
      return encode_fixed(out, column.get_value<std::uint32_t>(row), is_valid);
    const std::array<std::string_view, 2> texts{"null", column.get_string(row)};
    const std::string_view text = texts[std::size_t{is_valid}];
    if (text.size() >= 0x80) return encode_general(out, column, row);
    char* const start = out.reserve_tail(2 + text.size());
    *start = static_cast<char>(is_valid);
    start[flag_size_] = static_cast<char>(text.size());
    detail::copy_to_padded<detail::short_copy_width>(start + flag_size_ + 1, text);
    out.commit_tail(start + flag_size_ + (1 + text.size()) * std::size_t{is_valid});
  }

  [[gnu::always_inline]] void encode_fixed(Buffer& out, auto bits, bool is_valid) const {
    char* const start = out.reserve_tail(1 + sizeof bits);
    *start = static_cast<char>(is_valid);
    store(start + flag_size_, bits);
    out.commit_tail(start + flag_size_ + sizeof bits * std::size_t{is_valid});
  }

  void encode_general(Buffer& out, const Column& column, std::size_t row) const;

  ColumnSchema schema_;
  Layout layout_ = Layout::other;
  std::size_t flag_size_;
  std::vector<ValueCodec> children_;
};

class RowCodec {
 public:
  explicit RowCodec(const TableSchema& schema);
  RowCodec() = default;

  /// Appends a column to the row. It is the column at `index` of the batches.
  void add_column(const ColumnSchema& column, std::size_t index) {
    fields_.push_back({index, ValueCodec(column)});
  }

  void encode(Buffer& out, const RecordBatch& batch, std::size_t row) const {
    for (const Field& field : fields_) field.codec.encode(out, batch.columns[field.index], row);
  }

  /// Like `encode`, but writes the row's size before it, for `read_length_prefixed`.
  void encode_length_prefixed(Buffer& out, const RecordBatch& batch, std::size_t row) const {
    const std::size_t start = out.size();
    out.extend(1);
    encode(out, batch, row);
    const std::size_t size = out.size() - start - 1;
    out.data()[start] = static_cast<char>(size);
    if (size >= 0x80) widen_length_prefix(out, start);
  }

  /// Appends the row at `cursor` to `builder`.
  void decode(const char* cursor, BatchBuilder& builder) const;

 private:
  struct Field {
    std::size_t index;
    ValueCodec codec;
  };

  static void widen_length_prefix(Buffer& out, std::size_t start);

  std::vector<Field> fields_;
};

}  // namespace faro
