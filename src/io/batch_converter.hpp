#pragma once

#include <faro/detail/job/typed_rows.hpp>

namespace faro {

/// Converts the batches of a file whose types differ from those of another file, or from --types.
class BatchConverter {
 public:
  /// `file_types` has an entry for each of `columns`. `split` and `columns` must outlive this.
  BatchConverter(Split& split, const TableSchema& columns, std::vector<ColumnType> file_types);

  bool needs_conversion() const { return needs_conversion_; }

  /// Passes the rows to `consume`, and rejects those with a value that does not fit its column.
  /// The columns whose type in the file is null are not accessed.
  void convert_batch(const RecordBatch& batch, const detail::RowLocator& locate_row,
                     const detail::LocatedBatchConsumer& consume);

  /// Returns the values of a row, for a message.
  std::string format_row(const RecordBatch& batch, std::size_t row) const;

 private:
  /// Converts only the columns that need it. Returns nothing if a value does not fit.
  std::optional<RecordBatch> convert_columns(RecordBatch batch);
  void convert_rows(const RecordBatch& batch, const detail::RowLocator& locate_row,
                    const detail::LocatedBatchConsumer& consume);

  Split& split_;
  const TableSchema& columns_;
  std::vector<ColumnType> file_types_;
  bool needs_conversion_;
  BatchBuilder converted_;
};

}  // namespace faro
