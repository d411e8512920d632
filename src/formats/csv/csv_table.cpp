#include "formats/csv/csv_table.hpp"

#include <fmt/format.h>

#include <unordered_map>

#include "formats/csv/field_parser.hpp"
#include "formats/csv/type_inference.hpp"
#include "types/column_values.hpp"
#include "util/scan.hpp"

namespace faro {
namespace {

Csv make_table_csv(const TableFormatOptions& options) {
  if (!options.group.empty())
    throw UsageError("--group has no effect, because the input is CSV and not HDF5");
  Csv csv = options.csv;
  csv.expects_header = true;
  csv.maps_detected_header = csv.allows_different_columns = false;
  return csv;
}

/// Reads the rows of one split. It collects their positions, and then parses a column at a time.
class CsvBatchReader {
 public:
  CsvBatchReader(Split& split, const Csv& csv, const TableScan& scan)
      : split_(split),
        scan_(scan),
        blocks_(split, csv),
        dialect_(blocks_.get_dialect()),
        builder_(scan.columns),
        column_count_(scan.all_columns.size()) {
    std::unordered_map<std::string_view, std::size_t> field_indices;
    for (std::size_t i = 0; i < column_count_; ++i) field_indices[scan.all_columns[i].name] = i;
    for (const ColumnSchema& column : scan.columns) {
      const bool is_inferred = !find_column(scan.options.types, column.name);
      fields_.push_back({{dialect_, field_indices.at(column.name), column.type, is_inferred},
                         &builder_[fields_.size()]});
    }
  }

  void read_batches(const BatchConsumer& consume) {
    while (const detail::CsvRows* rows = blocks_.read_rows()) {
      block_ = *rows;
      positions_.resize(block_.ends.size() / std::max<std::size_t>(column_count_, 1));
      if (!find_regular_rows()) read_irregular_rows(consume);
      append_pending_rows(consume);
      if (builder_.is_full()) builder_.flush(consume);
    }
    builder_.flush(consume);
  }

 private:
  struct Field {
    FieldParser parser;
    ColumnBuilder* builder;
  };

  /// Sets `positions_` if each line of the block is empty or a row of the expected width. It reads
  /// only the last delimiter of each row: the count of line ends proves that no other is one.
  bool find_regular_rows() {
    if (!dialect_.column_order.empty() || column_count_ < 2 || block_.ends.empty()) return false;
    const char* const text = block_.block;
    const char separator = dialect_.separator;
    const std::size_t width = column_count_;
    RowPosition* next = positions_.data();
    std::size_t line_end_count = 0;
    std::uint32_t start = block_.start;
    std::span<const std::uint32_t> ends = block_.ends;
    for (; !ends.empty(); ++line_end_count) {
      const std::size_t end_count = is_line_end(text[start]) ? 1 : width;
      if (ends.size() < end_count || text[ends[end_count - 1]] == separator) break;
      if (end_count == width) {
        if (detail::CsvRows::may_be_blank(text[start], separator)) {
          field_row_.assign(text, start, ends.first(width));
          if (field_row_.is_blank()) break;
        }
        *next++ = {ends.data(), start};
      }
      start = ends[end_count - 1] + 1;
      ends = ends.subspan(end_count);
    }
    const bool is_regular =
        ends.empty() && line_end_count == count_line_end_bytes({text + block_.start, text + start});
    pending_count_ = is_regular ? static_cast<std::size_t>(next - positions_.data()) : 0;
    return is_regular;
  }

  void read_irregular_rows(const BatchConsumer& consume) {
    CsvRow row(dialect_);
    const bool is_reordered = !dialect_.column_order.empty();
    const auto add_row = [&]() __attribute__((always_inline)) {
      if (row.size() != column_count_ || is_reordered) [[unlikely]] {
        append_pending_rows(consume);
        return append_single_row(row, consume);
      }
      positions_[pending_count_++] = {row.get_ends().data(), row.get_start()};
    };
    const auto add_blank_row = [&]() __attribute__((noinline)) {
      if (is_null_row(row)) add_row();
    };
    block_.for_each(row, add_row, add_blank_row);
  }

  void append_pending_rows(const BatchConsumer& consume) {
    for (auto rows = std::span(positions_).first(std::exchange(pending_count_, 0));
         !rows.empty();) {
      const std::size_t count = std::min(rows.size(), FieldParser::max_row_count);
      append_rows(rows.first(count), consume);
      rows = rows.subspan(count);
    }
  }

  /// Spreadsheets pad a table with blank rows, but Faro writes them only for nulls.
  bool is_null_row(const CsvRow& row) {
    if (row.text.empty()) return dialect_.is_faro_result && column_count_ == 1;
    if (dialect_.is_faro_result || scan_.options.keeps_blank_rows) return true;
    split_.count("CSV blank rows skipped", 1);
    return false;
  }

  /// Throws BadRecord if any of the rows is bad.
  void parse_rows(const char* block, std::span<const RowPosition> rows) {
    for (const Field& field : fields_) {
      for (std::span<const RowPosition> remaining = rows;; remaining = remaining.subspan(1)) {
        remaining =
            remaining.subspan(field.parser.append_plain_fields(block, remaining, *field.builder));
        if (remaining.empty()) break;
        field_row_.assign(block, remaining[0].start, {remaining[0].ends, column_count_});
        if (!field.parser.append_field(field_row_, *field.builder))
          throw_type_mismatch(field_row_, field.parser.get_field_index());
      }
    }
    builder_.end_rows(rows.size());
  }

  [[gnu::noinline]] void append_rows(std::span<const RowPosition> rows,
                                     const BatchConsumer& consume) {
    if (builder_.get_row_count() + rows.size() > RecordBatch::preferred_row_count)
      builder_.flush(consume);
    try {
      return parse_rows(block_.block, rows);
    } catch (const BadRecord&) {
      builder_.discard_partial_row();
    }
    CsvRow row(dialect_);
    for (const auto [ends, start] : rows) {
      row.offset = block_.block_offset + start;
      row.assign(block_.block, start, {ends, column_count_});
      append_single_row(row, consume);
    }
  }

  [[gnu::noinline]] void append_single_row(CsvRow& row, const BatchConsumer& consume) {
    if (builder_.get_row_count() == RecordBatch::preferred_row_count) builder_.flush(consume);
    try {
      if (!dialect_.column_order.empty() && !blocks_.reorder_fields(row)) return;
      row.expect_fields(column_count_);
      parse_rows(row.get_block(), std::array{RowPosition{row.get_ends().data(), row.get_start()}});
    } catch (const BadRecord& error) {
      reject_row(row, error);
    }
  }

  [[noreturn]] void throw_type_mismatch(const CsvRow& row, std::size_t index) const {
    throw BadRecord(describe_type_mismatch(scan_.all_columns[index], row[index]));
  }

  void reject_row(const CsvRow& row, const BadRecord& error) {
    builder_.discard_partial_row();
    ++split_.rejected_count;
    split_.reject(split_.line_at(row.offset), row.text, error.what());
  }

  Split& split_;
  const TableScan& scan_;
  detail::CsvBlocks blocks_;
  const CsvDialect& dialect_;
  BatchBuilder builder_;
  std::size_t column_count_;
  std::vector<Field> fields_;
  detail::CsvRows block_;
  std::vector<RowPosition> positions_;  // The first `pending_count_` are yet to be parsed.
  std::size_t pending_count_ = 0;
  CsvRow field_row_{dialect_};
};

class CsvTableReader final : public TableReader {
 public:
  explicit CsvTableReader(TableScan scan)
      : scan_(std::move(scan)), csv_(make_table_csv(scan_.options)) {
    for (const ColumnSchema& column : scan_.columns) {
      if (!column.type.is_list()) continue;
      throw UsageError(fmt::format("column {} cannot have the type {}, because CSV has no lists",
                                   quote(column.name), format_type(column.type)));
    }
  }

  bool is_splittable() const override { return true; }
  void inspect(InputFiles& files) const override { csv_.inspect(files); }
  bool declares_options() const override { return true; }
  bool uses_option(InputOption /*option*/) const override { return true; }
  std::optional<std::uint64_t> find_next_record(Split& split) const override {
    return csv_.find_next_record(split);
  }
  void read_batches(Split& split, const BatchConsumer& consume) const override {
    CsvBatchReader(split, csv_, scan_).read_batches(consume);
  }

 private:
  TableScan scan_;
  Csv csv_;
};

class CsvTableFormat final : public TableFormat {
 public:
  std::string_view get_name() const override { return "csv"; }
  bool detect(Split& /*file*/) const override { return true; }

  TableSchema read_schema(InputFiles& files, const TableFormatOptions& options) const override {
    const Csv csv = make_table_csv(options);
    csv.inspect(files);
    return infer_csv_schema(files, csv);
  }

  std::unique_ptr<TableReader> make_reader(const TableScan& scan) const override {
    return std::make_unique<CsvTableReader>(scan);
  }
};

}  // namespace

std::unique_ptr<const TableFormat> make_csv_table_format() {
  return std::make_unique<CsvTableFormat>();
}

}  // namespace faro
