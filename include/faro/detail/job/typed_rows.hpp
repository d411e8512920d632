// Converts the rows of record batches to a struct whose fields name the columns.
#pragma once

#include <faro/detail/types/schema.hpp>
#include <faro/record_batch.hpp>
#include <faro/split.hpp>

namespace faro::detail {

/// Describes a row of the current batch, for an error message.
using RowLocator = std::function<RecordLocation(std::size_t row)>;
using LocatedBatchConsumer = std::function<void(const RecordBatch&, const RowLocator&)>;
using ReadColumns = void (*)(Split&, const TableSchema&, const LocatedBatchConsumer&);

/// Returns one column for each field of `record`; those of a nested struct are named `outer.inner`.
/// Throws Error if a field has no name, or a type that no column has.
TableSchema make_field_columns(const Schema& record);

/// Returns the reason for rejecting a null in a field that is not a std::optional.
std::string describe_unexpected_null(const ColumnSchema& column);

/// Returns false if the value is or contains a null that `T` cannot represent.
template <class T>
bool load_column_value(const Column& column, std::size_t row, T& value) {
  if (column.is_null(row)) {
    if constexpr (Optional<T>) value.reset();
    return Optional<T>;
  }
  if constexpr (Optional<T>) {
    return load_column_value(column, row, value ? *value : value.emplace());
  } else if constexpr (Number<T>) {
    value = static_cast<T>(column.get_value<Underlying<T>>(row));
  } else if constexpr (std::same_as<T, Text>) {
    value = column.get_string(row);
  } else if constexpr (std::same_as<T, BytesWritable>) {
    value.bytes = column.get_string(row);
  } else {
    static_assert(Indexable<T> && !FixedArray<T>,
                  "faro: a field that is read from a column must be a number, a string, a "
                  "std::optional, a std::vector or a struct");
    const auto first = static_cast<std::size_t>(column.offsets[row]);
    value.resize(static_cast<std::size_t>(column.offsets[row + 1]) - first);
    for (std::size_t i = 0; i < value.size(); ++i) {
      if (!load_column_value(column.children[0], first + i, value[i])) return false;
    }
  }
  return true;
}

/// Advances `column` past the record's columns, or returns false at one with an unexpected null.
template <class Row>
bool load_fields(const Column*& column, std::size_t row, Row& record) {
  bool is_valid = true;
  for_each_field<Row>(record, [&]<class Info>(Info, auto& member) {
    if constexpr (Struct<typename Info::Type>) {
      is_valid = is_valid && load_fields(column, row, member);
    } else {
      is_valid = is_valid && load_column_value(*column, row, member);
      if (is_valid) ++column;
    }
  });
  return is_valid;
}

template <class Row>
void read_typed_rows(Split& split, ReadColumns read_columns, auto&& map) {
  static_assert(Struct<Row>, "faro: a row must be a struct whose `serialize` names its fields");
  const TableSchema columns = make_field_columns(make_schema<Row>());
  Row record{};
  read_columns(split, columns, [&](const RecordBatch& batch, const RowLocator& locate_row) {
    std::size_t row = 0;
    const RecordLocator locator(split, [&] { return locate_row(row); });
    for (; row < batch.row_count; ++row) {
      const Column* column = batch.columns.data();
      if (load_fields(column, row, record)) [[likely]] {
        map(std::as_const(record));
      } else {
        const RecordLocation location = locate_row(row);
        const auto index = static_cast<std::size_t>(column - batch.columns.data());
        split.reject(location.position, location.text, describe_unexpected_null(columns[index]));
      }
    }
  });
}

}  // namespace faro::detail
