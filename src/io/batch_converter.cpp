#include "io/batch_converter.hpp"

#include <algorithm>

#include "types/column_values.hpp"

namespace faro {

BatchConverter::BatchConverter(Split& split, const TableSchema& columns,
                               std::vector<ColumnType> file_types)
    : split_(split),
      columns_(columns),
      file_types_(std::move(file_types)),
      needs_conversion_(!std::ranges::equal(columns, file_types_, {}, &ColumnSchema::type) ||
                        std::ranges::count(file_types_, ColumnType()) > 0),
      converted_(columns) {}

void BatchConverter::convert_batch(const RecordBatch& batch, const detail::RowLocator& locate_row,
                                   const detail::LocatedBatchConsumer& consume) {
  if (!needs_conversion_) return consume(batch, locate_row);
  const std::optional<RecordBatch> converted = convert_columns(batch);
  if (converted) consume(*converted, locate_row);
  converted_.discard_partial_row();
  if (!converted) convert_rows(batch, locate_row, consume);
}

std::optional<RecordBatch> BatchConverter::convert_columns(RecordBatch batch) {
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (file_types_[i] == columns_[i].type && file_types_[i].id != TypeId::null) continue;
    if (append_converted_rows(converted_[i], batch.columns[i], file_types_[i], batch.row_count))
      return std::nullopt;
    batch.columns[i] = converted_[i].get_column();
  }
  return batch;
}

void BatchConverter::convert_rows(const RecordBatch& batch, const detail::RowLocator& locate_row,
                                  const detail::LocatedBatchConsumer& consume) {
  const auto flush_before = [&](std::size_t end) {
    converted_.flush([&](const RecordBatch& rows) {
      consume(rows, [&](std::size_t row) { return locate_row(end - rows.row_count + row); });
    });
  };
  for (std::size_t row = 0; row < batch.row_count; ++row) {
    std::size_t i = 0;
    while (i < columns_.size() &&
           append_converted(converted_[i], batch.columns[i], file_types_[i], row))
      ++i;
    if (i == columns_.size()) {
      converted_.end_rows();
      continue;
    }
    converted_.discard_partial_row();
    flush_before(row);
    const RecordLocation location = locate_row(row);
    split_.reject(
        location.position, location.text,
        describe_type_mismatch(columns_[i], format_value(batch.columns[i], file_types_[i], row)));
  }
  flush_before(batch.row_count);
}

std::string BatchConverter::format_row(const RecordBatch& batch, std::size_t row) const {
  std::string text;
  for (std::size_t i = 0; i < file_types_.size(); ++i)
    text += (i == 0 ? "" : ",") + format_value(batch.columns[i], file_types_[i], row);
  return text;
}

}  // namespace faro
