#include "api/table_formats.hpp"

#include "formats/csv/csv_table.hpp"
#include "formats/hdf5/hdf5_table.hpp"
#include "formats/jsonl/jsonl_table.hpp"
#include "formats/parquet/parquet_table.hpp"

namespace faro {

std::vector<std::unique_ptr<const TableFormat>> make_table_formats() {
  std::vector<std::unique_ptr<const TableFormat>> formats;
  formats.push_back(make_hdf5_table_format());
  formats.push_back(make_parquet_table_format());
  formats.push_back(make_jsonl_table_format());
  // CSV accepts any text, so it must be the last.
  formats.push_back(make_csv_table_format());
  return formats;
}

}  // namespace faro
