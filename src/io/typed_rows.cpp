#include <faro/detail/job/typed_rows.hpp>
#include <faro/text.hpp>

#include <fmt/format.h>

#include "types/rows.hpp"

namespace faro::detail {
namespace {

ColumnType get_field_type(const Schema& field) {
  const std::size_t bit_count = 8 * field.width;
  switch (field.kind) {
    case Kind::boolean: return {TypeId::boolean};
    case Kind::signed_integer:
    case Kind::varying_integer: return parse_type(fmt::format("int{}", bit_count));
    case Kind::unsigned_integer: return parse_type(fmt::format("uint{}", bit_count));
    case Kind::floating_point: return parse_type(fmt::format("float{}", bit_count));
    case Kind::text: return {TypeId::text};
    case Kind::bytes: return {TypeId::bytes};
    case Kind::optional: return get_field_type(field.children.front());
    case Kind::array: return ColumnType::make_list(get_field_type(field.children.front()));
    default: throw Error("a column cannot be read as " + describe_type(field));
  }
}

}  // namespace

TableSchema make_field_columns(const Schema& record) {
  TableSchema columns;
  for (const Schema& field : record.children) {
    if (field.name.empty()) {
      throw Error("each field of a row must name its column, as in faro::field(\"name\", name); " +
                  describe_type(record) + " does not");
    }
    if (field.kind != Kind::record) {
      columns.push_back({field.name, get_field_type(field), field.kind == Kind::optional});
      continue;
    }
    for (ColumnSchema& column : make_field_columns(field)) {
      column.name.insert(0, field.name + '.');
      columns.push_back(std::move(column));
    }
  }
  return columns;
}

std::string describe_unexpected_null(const ColumnSchema& column) {
  return fmt::format("column {} is missing or has a null, which requires a std::optional field",
                     quote(column.name));
}

}  // namespace faro::detail
