#pragma once

#include "io/table_format.hpp"

namespace faro {

/// In a build without Apache Arrow, it detects files, and then says how to get Arrow.
std::unique_ptr<const TableFormat> make_parquet_table_format();

}  // namespace faro
