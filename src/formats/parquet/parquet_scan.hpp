#pragma once

#include <faro/detail/job/typed_rows.hpp>

#include "formats/parquet/arrow_module.hpp"
#include "io/table_format.hpp"

namespace faro {

bool is_parquet_file(Split& file);

/// Reads a file's footer, unless it was the last one read and is unchanged.
std::shared_ptr<const ParquetFile> read_parquet_metadata(const std::string& path);

/// Reads the row groups that belong to `split`. A column that the file lacks is null.
void scan_parquet(Split& split, const TableScan& scan, const detail::LocatedBatchConsumer& consume);

}  // namespace faro
