#pragma once

#include <faro/split.hpp>
#include <faro/table_schema.hpp>

namespace faro {

/// Infers columns from a sample of JSON Lines files, in the order of their first occurrence. Unless
/// the sample is the whole input, the result also has each of `declared_columns`.
TableSchema infer_json_schema(InputFiles& files, const TableSchema& declared_columns);

}  // namespace faro
