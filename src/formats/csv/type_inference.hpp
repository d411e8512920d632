#pragma once

#include <faro/csv.hpp>
#include <faro/table_schema.hpp>

namespace faro {

/// Names the columns of an input that `csv` has inspected, and infers their types from the first
/// rows of some files. Returns no columns if the input is empty.
TableSchema infer_csv_schema(InputFiles& files, const Csv& csv);

}  // namespace faro
