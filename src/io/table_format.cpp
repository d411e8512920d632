#include "io/table_format.hpp"

#include <fmt/format.h>

namespace faro {

void merge_column(TableSchema& schema, const ColumnSchema& column, const std::string& path,
                  const TableSchema& declared_columns) {
  const std::optional<std::size_t> index = find_column(schema, column.name);
  if (!index) return schema.push_back(column);
  ColumnSchema& merged = schema[*index];
  merged.is_nullable |= column.is_nullable;
  if (!merged.unsupported_reason.empty()) return;
  merged.unsupported_reason = column.unsupported_reason;
  if (const std::optional<ColumnType> type = find_common_type(merged.type, column.type)) {
    merged.type = *type;
  } else if (!resolve_column(declared_columns, column.name)) {
    merged.unsupported_reason = fmt::format(
        "it has the type {} in {}, but {} in an earlier file; specify one, as in --types '{}:text'",
        format_type(column.type), path, format_type(merged.type), column.name);
  }
}

}  // namespace faro
