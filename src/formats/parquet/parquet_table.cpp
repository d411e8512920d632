#include "formats/parquet/parquet_table.hpp"

#include <faro/parquet_rows.hpp>
#include <faro/text.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/parquet/parquet_scan.hpp"
#include "io/file_sample.hpp"
#include "io/scan_reader.hpp"

namespace faro {
namespace {

constexpr std::size_t max_sampled_footer_count = 256;

class ParquetTableFormat final : public TableFormat {
  std::string_view get_name() const override { return "parquet"; }

  bool detect(Split& file) const override { return is_parquet_file(file); }

  TableSchema read_schema(InputFiles& files, const TableFormatOptions& options) const override {
    TableSchema schema;
    for (const std::size_t index : select_sample_files(files, max_sampled_footer_count)) {
      const std::string path = files.open(index)->path;
      const std::shared_ptr<const ParquetFile> metadata = read_parquet_metadata(path);
      for (const ParquetLeaf& leaf : metadata->leaves)
        merge_column(schema, leaf.column, path, options.types);
    }
    // Any other file may lack a column, or have more.
    for (ColumnSchema& column : schema) column.is_nullable = column.is_nullable || files.size() > 1;
    for (const ColumnSchema& column : options.types) {
      if (files.size() > max_sampled_footer_count && !resolve_column(schema, column.name))
        schema.push_back(column);
    }
    return schema;
  }

  std::unique_ptr<TableReader> make_reader(const TableScan& scan) const override {
    return std::make_unique<ScanReader>(scan, scan_parquet, /*is_text=*/false);
  }
};

}  // namespace

std::unique_ptr<const TableFormat> make_parquet_table_format() {
  return std::make_unique<ParquetTableFormat>();
}

void detail::inspect_parquet(InputFiles& files, const TableSchema& columns) {
  const TableSchema schema = make_parquet_table_format()->read_schema(files, {});
  std::vector<std::string> names;
  for (const ColumnSchema& column : schema) names.push_back(quote(column.name));
  for (const ColumnSchema& column : columns) {
    if (schema.empty() || find_column(schema, column.name)) continue;
    throw Error(fmt::format("{} has no column {}; its columns are {}", files.open(0)->path,
                            quote(column.name), fmt::join(names, ", ")));
  }
}

void detail::read_parquet(Split& split, const TableSchema& columns,
                          const LocatedBatchConsumer& consume) {
  scan_parquet(split, {.columns = columns}, consume);
}

}  // namespace faro
