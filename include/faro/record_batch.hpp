// Consecutive rows of a table, stored by column. The memory layout is Apache Arrow's, except that a
// boolean takes one byte, as in NumPy and HDF5.
#pragma once

#include <faro/detail/util/buffer.hpp>
#include <faro/table_schema.hpp>

#include <functional>
#include <span>

namespace faro {

/// A view of one column's values. It does not own its memory, which needs no padding.
struct Column {
  std::size_t size = 0;
  /// Bit `validity_offset + row` is 0 for a null. The pointer may be null if no value is.
  const std::uint8_t* validity = nullptr;
  std::size_t validity_offset = 0;
  /// For strings and variable-size lists: `size + 1` positions in `values` or in the child.
  const std::int32_t* offsets = nullptr;
  /// Fixed-width values, or the bytes of strings. The value of a null is unspecified.
  const char* values = nullptr;
  /// For a list, one: the elements. A null fixed-size list also has `list_size` elements.
  std::vector<Column> children{};

  bool is_null(std::size_t row) const {
    const std::size_t bit = validity_offset + row;
    return validity != nullptr && (validity[bit / 8] >> bit % 8 & 1) == 0;
  }
  /// `T` must be the C++ type of the column's TypeId, here and below.
  template <class T>
  T get_value(std::size_t row) const {
    return detail::load<T>(values + row * sizeof(T));
  }
  template <class T>
  std::span<const T> get_values() const {
    return {reinterpret_cast<const T*>(values), size};
  }
  std::string_view get_string(std::size_t row) const {
    return {values + offsets[row], static_cast<std::size_t>(offsets[row + 1] - offsets[row])};
  }
};

/// A view of rows, with one column for each column of the table's schema. It may have no columns.
struct RecordBatch {
  /// Producers should end a batch at about this many rows or bytes, so that it fits in the cache.
  static constexpr std::size_t preferred_row_count = 1024;
  static constexpr std::size_t preferred_bytes = 256 << 10;

  std::size_t row_count = 0;
  std::vector<Column> columns{};
};

/// The batch's memory remains valid until the function returns.
using BatchConsumer = std::function<void(const RecordBatch&)>;

/// Owns the memory of a column while values are appended to it.
class ColumnBuilder {
 public:
  explicit ColumnBuilder(ColumnType type);

  const ColumnType& get_type() const { return type_; }
  std::size_t size() const { return size_; }
  std::size_t get_byte_count() const;

  /// `T` must be the C++ type of the column's TypeId.
  template <class T>
  void append_value(T value) {
    values_.append_raw(value);
    ++size_;
  }
  /// Appends `count` uninitialised fixed-width values, and returns their address.
  char* extend_values(std::size_t count) {
    size_ += count;
    return values_.extend(count * width_);
  }
  void append_string(std::string_view value) {
    values_.append(value);
    offsets_.append_raw(static_cast<std::int32_t>(values_.size()));
    ++size_;
  }
  /// Calls `read(i, value)` for each `i` below `max_count`, and appends the values until it returns
  /// false. Returns their count. This keeps the builder's state in registers.
  template <class T>
  std::size_t append_values(std::size_t max_count, auto read) {
    char* const start = values_.reserve_tail(max_count * sizeof(T));
    std::size_t count = 0;
    for (T value{}; count < max_count && read(count, value); ++count)
      detail::store(start + count * sizeof(T), value);
    values_.commit_tail(start + count * sizeof(T));
    size_ += count;
    return count;
  }
  /// The same for strings.
  std::size_t append_strings(std::size_t max_count, auto read) {
    char* const offsets = offsets_.reserve_tail(max_count * sizeof(std::int32_t));
    char* bytes = values_.data();
    std::size_t capacity = values_.capacity();
    std::size_t end = values_.size();
    std::size_t count = 0;
    for (std::string_view value; count < max_count && read(count, value); ++count) {
      if (end + value.size() >= capacity) [[unlikely]] {
        values_.commit_tail(bytes + end);
        bytes = values_.reserve_tail(value.size()) - end;
        capacity = values_.capacity();
      }
      detail::copy_to_padded<detail::short_copy_width>(bytes + end, value);
      end += value.size();
      detail::store(offsets + count * sizeof(std::int32_t), static_cast<std::int32_t>(end));
    }
    values_.commit_tail(bytes + end);
    offsets_.commit_tail(offsets + count * sizeof(std::int32_t));
    size_ += count;
    return count;
  }
  /// To append a list, append its elements to this builder, and then call `end_list`.
  ColumnBuilder& get_elements() { return children_.front(); }
  void end_list();
  void append_null();
  /// Makes a value that has been appended null.
  void set_null(std::size_t row);
  /// Makes each of the last `is_null.size()` values null if its flag is set.
  void set_last_nulls(std::span<const bool> is_null);
  /// Appends one value, or null, of a column that has the same type.
  void append_from(const Column& column, std::size_t row);
  /// The same for some rows, and for all.
  void append_rows(const Column& column, std::span<const std::uint32_t> rows);
  void append_column(const Column& column);
  /// Throws Error if the strings or list elements exceed the range of the offsets.
  void check_offsets() const;

  /// Removes the values from `row_count` on, and the elements of any list that was not ended.
  void truncate(std::size_t row_count);
  /// The view remains valid until the builder is changed.
  Column get_column() const;

 private:
  void append_selected(const Column& column, std::size_t count, auto get_row);

  ColumnType type_;
  std::size_t width_;
  std::size_t size_ = 0;
  detail::Buffer values_;
  detail::Buffer offsets_;
  mutable std::vector<std::uint8_t> validity_;  // Empty without nulls. Missing bits count as 1.
  std::vector<ColumnBuilder> children_;
};

/// Builds batches: append one value to each column and call `end_rows`, until `is_full`.
class BatchBuilder {
 public:
  explicit BatchBuilder(const TableSchema& schema);

  ColumnBuilder& operator[](std::size_t index) { return columns_[index]; }
  std::size_t get_row_count() const { return row_count_; }
  std::size_t get_byte_count() const;

  void end_rows(std::size_t count = 1) { row_count_ += count; }
  /// Appends all rows of a batch that has the same schema.
  void append_batch(const RecordBatch& batch);
  /// Removes the values that were appended since the last `end_rows`.
  void discard_partial_row();
  /// Whether the batch has the preferred number of rows or bytes.
  bool is_full() const;
  /// Passes the rows, if there are any, to `consume`, and removes them.
  void flush(const BatchConsumer& consume);
  /// Returns the columns, and starts empty ones.
  std::vector<ColumnBuilder> release_columns();

 private:
  std::vector<ColumnBuilder> columns_;
  std::size_t row_count_ = 0;
  RecordBatch batch_;
};

}  // namespace faro
