#include <faro/error.hpp>
#include <faro/table_schema.hpp>
#include <faro/text.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "util/strings.hpp"

namespace faro {
namespace {

struct TypeInfo {
  std::string_view name;
  std::size_t width;
  int digit_count = 0;  ///< Of the largest integer.
};

/// Indexed by TypeId.
constexpr std::array<TypeInfo, 19> type_infos{{
    {"null", 0},      {"boolean", 1},  {"int8", 1, 3},   {"int16", 2, 5},   {"int32", 4, 10},
    {"int64", 8, 19}, {"uint8", 1, 3}, {"uint16", 2, 5}, {"uint32", 4, 10}, {"uint64", 8, 20},
    {"float32", 4},   {"float64", 8},  {"decimal", 16},  {"date", 4},       {"timestamp", 8},
    {"text", 0},      {"bytes", 0},    {"", 0},          {"", 0},
}};

const TypeInfo& get_type_info(TypeId id) { return type_infos[static_cast<std::size_t>(id)]; }

std::optional<ColumnType> try_parse_type(std::string_view name) {
  if (const std::size_t open = name.rfind('['); name.ends_with(']') && open != name.npos) {
    const std::optional<ColumnType> element = try_parse_type(name.substr(0, open));
    const std::string_view size_text = name.substr(open + 1, name.size() - open - 2);
    if (!element) return std::nullopt;
    if (size_text.empty()) return ColumnType::make_list(*element);
    const int size = try_parse<int>(size_text).value_or(0);
    if (size <= 0) return std::nullopt;
    return ColumnType::make_fixed_list(*element, static_cast<std::size_t>(size));
  }
  std::string_view arguments;
  if (const std::size_t open = name.find('('); name.ends_with(')') && open != name.npos) {
    arguments = name.substr(open + 1, name.size() - open - 2);
    name = name.substr(0, open);
  }
  if (name == "decimal") {
    const std::size_t comma = arguments.find(',');
    if (comma == arguments.npos) return std::nullopt;
    const int precision = try_parse<int>(trim(arguments.substr(0, comma))).value_or(0);
    const int scale = try_parse<int>(trim(arguments.substr(comma + 1))).value_or(-1);
    if (precision < 1 || precision > ColumnType::max_precision || scale < 0 || scale > precision)
      return std::nullopt;
    return ColumnType::make_decimal(precision, scale);
  }
  if (name == "timestamp" || name == "timestamp_utc") {
    const int scale = arguments.empty() ? 6 : try_parse<int>(arguments).value_or(-1);
    if (scale < 0 || scale > 9 || scale % 3 != 0) return std::nullopt;
    return ColumnType::make_timestamp(scale, name != "timestamp");
  }
  if (name.empty() || !arguments.empty()) return std::nullopt;
  if (name == "int") name = "int64";
  if (name == "float") name = "float64";
  for (std::size_t i = 0; i < type_infos.size(); ++i) {
    if (type_infos[i].name == name) return ColumnType{static_cast<TypeId>(i)};
  }
  return std::nullopt;
}

std::optional<ColumnType> find_common_number_type(const ColumnType& a, const ColumnType& b) {
  if (a.is_floating_point() || b.is_floating_point()) return ColumnType{TypeId::float64};
  if (a.is_integer() && b.is_integer()) {
    if (a.is_signed_integer() == b.is_signed_integer()) return a.id > b.id ? a : b;
    if (a.id != TypeId::uint64 && b.id != TypeId::uint64) return ColumnType{TypeId::int64};
  }
  const auto count_integer_digits = [](const ColumnType& type) {
    return type.is_integer() ? get_type_info(type.id).digit_count : type.precision - type.scale;
  };
  const int scale = std::max(a.scale, b.scale);
  const int precision = scale + std::max(count_integer_digits(a), count_integer_digits(b));
  return ColumnType::make_decimal(std::min(precision, ColumnType::max_precision), scale);
}

}  // namespace

std::size_t ColumnType::get_width() const { return get_type_info(id).width; }

std::string format_type(const ColumnType& type) {
  switch (type.id) {
    case TypeId::decimal: return fmt::format("decimal({},{})", type.precision, type.scale);
    case TypeId::timestamp:
      return fmt::format("timestamp{}{}", type.is_utc ? "_utc" : "",
                         type.scale == 6 ? "" : fmt::format("({})", type.scale));
    case TypeId::list: return format_type(type.children[0]) + "[]";
    case TypeId::fixed_list:
      return fmt::format("{}[{}]", format_type(type.children[0]), type.list_size);
    default: return std::string(get_type_info(type.id).name);
  }
}

ColumnType parse_type(std::string_view name) {
  if (const std::optional<ColumnType> type = try_parse_type(name)) return *type;
  throw UsageError(fmt::format(
      "there is no type named \"{}\"; the types are boolean, int8 to int64, uint8 to uint64, "
      "float32, float64, decimal(PRECISION,SCALE), date, timestamp, timestamp_utc, text, bytes, "
      "and lists such as text[]",
      name));
}

std::optional<ColumnType> find_common_type(const ColumnType& a, const ColumnType& b) {
  if (a == b || b.id == TypeId::null) return a;
  if (a.id == TypeId::null) return b;
  if (a.is_number() && b.is_number()) return find_common_number_type(a, b);
  if (a.is_string() && b.is_string()) return ColumnType{TypeId::bytes};
  if (a.is_list() && b.is_list()) {
    const std::optional<ColumnType> element = find_common_type(a.children[0], b.children[0]);
    if (!element) return std::nullopt;
    const bool is_fixed = a.id == TypeId::fixed_list && a.list_size == b.list_size;
    return is_fixed ? ColumnType::make_fixed_list(*element, a.list_size)
                    : ColumnType::make_list(*element);
  }
  if (a.id == TypeId::timestamp && b.id == TypeId::timestamp && a.is_utc == b.is_utc)
    return a.scale > b.scale ? a : b;
  if (a.id == TypeId::date && b.id == TypeId::timestamp && !b.is_utc) return b;
  if (b.id == TypeId::date && a.id == TypeId::timestamp && !a.is_utc) return a;
  return std::nullopt;
}

std::optional<std::size_t> find_column(const TableSchema& schema, std::string_view name) {
  for (std::size_t i = 0; i < schema.size(); ++i) {
    if (schema[i].name == name) return i;
  }
  return std::nullopt;
}

std::optional<std::size_t> resolve_column(const TableSchema& schema, std::string_view name) {
  if (const std::optional<std::size_t> index = find_column(schema, name)) return index;
  std::vector<std::size_t> matches;
  for (std::size_t i = 0; i < schema.size(); ++i) {
    if (to_lower(schema[i].name) == to_lower(name)) matches.push_back(i);
  }
  return matches.size() == 1 ? std::optional(matches[0]) : std::nullopt;
}

}  // namespace faro
