#include "types/column_values.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <chrono>
#include <cmath>

#include "types/column_types.hpp"
#include "types/logical_text.hpp"
#include "util/strings.hpp"

namespace faro {
namespace {

constexpr std::int64_t seconds_per_day = 86400;
constexpr std::size_t date_size = 10;

/// Removes `count` leading digits from `text`, and returns their value, or -1 if there are fewer.
[[gnu::always_inline]] inline int consume_digits(std::string_view& text, std::size_t count) {
  if (text.size() < count) return -1;
  int value = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if (!is_digit(text[i])) return -1;
    value = value * 10 + (text[i] - '0');
  }
  text.remove_prefix(count);
  return value;
}

bool consume_character(std::string_view& text, char expected) {
  if (!text.starts_with(expected)) return false;
  text.remove_prefix(1);
  return true;
}

/// Parses Z, +hh, +hhmm or +hh:mm, and returns the offset in seconds.
std::optional<int> parse_time_zone(std::string_view text) {
  if (text == "Z" || text == " UTC") return 0;
  consume_character(text, ' ');
  const bool is_negative = consume_character(text, '-');
  if (!is_negative && !consume_character(text, '+')) return std::nullopt;
  const int hours = consume_digits(text, 2);
  const int minutes = consume_character(text, ':') || !text.empty() ? consume_digits(text, 2) : 0;
  if (hours < 0 || hours > 23 || minutes < 0 || minutes > 59 || !text.empty()) return std::nullopt;
  return (is_negative ? -60 : 60) * (hours * 60 + minutes);
}

/// A number that is `unscaled` / 10^scale.
struct ScaledInteger {
  Int128 unscaled = 0;
  int scale = 0;
};

std::optional<ScaledInteger> parse_scaled_integer(std::string_view text) {
  const bool is_negative = consume_character(text, '-');
  if (!is_negative) consume_character(text, '+');
  ScaledInteger number;
  bool has_point = false;
  bool has_digit = false;
  for (; !text.empty() && text[0] != 'e' && text[0] != 'E'; text.remove_prefix(1)) {
    if (text[0] == '.' && !std::exchange(has_point, true)) continue;
    constexpr Int128 limit = get_power_of_ten(ColumnType::max_precision - 1);
    if (!is_digit(text[0]) || number.unscaled >= limit) return std::nullopt;
    number.unscaled = number.unscaled * 10 + (text[0] - '0');
    number.scale += has_point ? 1 : 0;
    has_digit = true;
  }
  const auto exponent = text.empty() ? std::int16_t{0} : try_parse<std::int16_t>(text.substr(1));
  if (!has_digit || !exponent) return std::nullopt;
  return ScaledInteger{is_negative ? -number.unscaled : number.unscaled, number.scale - *exponent};
}

/// Appends to a column of an integer, decimal, date or timestamp type.
bool append_scaled_integer(ColumnBuilder& builder, ScaledInteger number) {
  const ColumnType& type = builder.get_type();
  constexpr Int128 limit = get_power_of_ten(ColumnType::max_precision - 1);
  Int128 value = number.unscaled;
  for (; number.scale > type.scale; --number.scale, value /= 10) {
    if (value % 10 != 0) return false;
  }
  for (; number.scale < type.scale; ++number.scale, value *= 10) {
    if (value >= limit || value <= -limit) return false;
  }
  if (type.id == TypeId::decimal &&
      (value < 0 ? -value : value) >= get_power_of_ten(type.precision))
    return false;
  return visit_value_type(type.id, [&]<class T>(T) {
    if (static_cast<Int128>(static_cast<T>(value)) != value) return false;
    builder.append_value(static_cast<T>(value));
    return true;
  });
}

template <class T>
bool append_optional(ColumnBuilder& builder, const std::optional<T>& value) {
  if (value) builder.append_value(*value);
  return value.has_value();
}

/// Rejects an integer that `T` would round, so that an id keeps every digit.
template <class T>
bool append_parsed_float(ColumnBuilder& builder, std::string_view text) {
  const std::optional<T> value = try_parse<T>(text);
  if (value && text.size() > std::numeric_limits<T>::digits10 &&
      text.find_first_not_of("+-0123456789") == std::string_view::npos) {
    const std::optional<ScaledInteger> exact = parse_scaled_integer(text);
    if (!exact || exact->unscaled != static_cast<Int128>(*value)) return false;
  }
  return append_optional(builder, value);
}

bool append_converted_float(ColumnBuilder& builder, double value) {
  if (builder.get_type().id == TypeId::float64) return append_optional<double>(builder, value);
  if (builder.get_type().id == TypeId::float32) {
    const auto narrowed = static_cast<float>(value);
    return (narrowed == value || std::isnan(value)) && append_optional<float>(builder, narrowed);
  }
  if (std::trunc(value) == value && std::abs(value) < 1e38)
    return append_scaled_integer(builder, {static_cast<Int128>(value), 0});
  return append_parsed(builder, fmt::format("{}", value));
}

bool append_converted_list(ColumnBuilder& builder, const Column& column, const ColumnType& type,
                           std::size_t row) {
  const auto [begin, end] = get_element_range(column, type, row);
  const ColumnType& target = builder.get_type();
  if (target.id == TypeId::fixed_list && target.list_size != end - begin) return false;
  for (std::size_t i = begin; i < end; ++i) {
    if (!append_converted(builder.get_elements(), column.children[0], type.children[0], i))
      return false;
  }
  builder.end_list();
  return true;
}

template <class T>
T get_number(const Column& column, const ColumnType& type, std::size_t row) {
  return visit_value_type(
      type.id, [&]<class Stored>(Stored) { return static_cast<T>(column.get_value<Stored>(row)); });
}

/// It is inlined, because a returned std::optional stalls the load that follows.
[[gnu::always_inline]] inline std::optional<std::int32_t> parse_iso_date(std::string_view text) {
  if (text.size() != date_size) return std::nullopt;
  const int year = consume_digits(text, 4);
  const int month = consume_character(text, '-') ? consume_digits(text, 2) : -1;
  const int day = consume_character(text, '-') ? consume_digits(text, 2) : -1;
  if (year < 0 || month < 0 || day < 0) return std::nullopt;
  const auto date = std::chrono::year(year) / month / day;
  if (!date.ok()) return std::nullopt;
  return static_cast<std::int32_t>(std::chrono::sys_days(date).time_since_epoch().count());
}

}  // namespace

std::optional<std::int32_t> parse_date(std::string_view text) { return parse_iso_date(text); }

std::optional<Timestamp> parse_timestamp(std::string_view text) {
  const std::optional<std::int32_t> days = parse_iso_date(text.substr(0, date_size));
  if (!days) return std::nullopt;
  Timestamp result{.seconds = *days * seconds_per_day};
  text.remove_prefix(date_size);
  if (text.empty()) return result;
  if (!consume_character(text, 'T') && !consume_character(text, ' ')) return std::nullopt;
  const int hours = consume_digits(text, 2);
  const int minutes = consume_character(text, ':') ? consume_digits(text, 2) : -1;
  const bool has_seconds = consume_character(text, ':');
  const int seconds = has_seconds ? consume_digits(text, 2) : 0;
  if (hours < 0 || hours > 23 || minutes < 0 || minutes > 59 || seconds < 0 || seconds > 59)
    return std::nullopt;
  result.seconds += (hours * 60 + minutes) * 60 + seconds;
  if (has_seconds && consume_character(text, '.')) {
    for (int unit = 100'000'000; unit > 0 && !text.empty() && is_digit(text[0]); unit /= 10)
      result.nanoseconds += std::int64_t{unit} * consume_digits(text, 1);
  }
  if (text.empty()) return result;
  const std::optional<int> offset = parse_time_zone(text);
  if (!offset) return std::nullopt;
  result.seconds -= *offset;
  result.has_time_zone = true;
  return result;
}

bool append_parsed(ColumnBuilder& builder, std::string_view text) {
  const ColumnType& type = builder.get_type();
  switch (type.id) {
    case TypeId::null:
    case TypeId::list:
    case TypeId::fixed_list: return false;
    case TypeId::text:
    case TypeId::bytes: builder.append_string(text); return true;
    case TypeId::boolean: {
      const std::string lower = to_lower(text.substr(0, sizeof "false"));
      return (lower == "true" || lower == "false") &&
             append_optional<bool>(builder, lower == "true");
    }
    case TypeId::float32: return append_parsed_float<float>(builder, text);
    case TypeId::float64: return append_parsed_float<double>(builder, text);
    case TypeId::date: return append_optional(builder, parse_date(text));
    case TypeId::timestamp: {
      const std::optional<Timestamp> time = parse_timestamp(text);
      if (!time || time->has_time_zone != type.is_utc) return false;
      const auto unit = static_cast<std::int64_t>(get_power_of_ten(9 - type.scale));
      const Int128 ticks = time->seconds * get_power_of_ten(type.scale) + time->nanoseconds / unit;
      return time->nanoseconds % unit == 0 && append_scaled_integer(builder, {ticks, type.scale});
    }
    default: {
      const std::optional<ScaledInteger> number = parse_scaled_integer(text);
      return number && append_scaled_integer(builder, *number);
    }
  }
}

bool append_converted(ColumnBuilder& builder, const Column& column, const ColumnType& type,
                      std::size_t row) {
  const ColumnType& target = builder.get_type();
  if (type.id == TypeId::null || column.is_null(row) || type == target) {
    type.id == TypeId::null ? builder.append_null() : builder.append_from(column, row);
    return true;
  }
  if (type.is_list() || target.is_list())
    return type.is_list() && target.is_list() && append_converted_list(builder, column, type, row);
  if (type.is_string()) return append_parsed(builder, column.get_string(row));
  if (type.is_floating_point() && target.is_number())
    return append_converted_float(builder, get_number<double>(column, type, row));
  const bool is_exact_number = target.is_number() && !target.is_floating_point();
  if ((type.is_number() && is_exact_number) ||
      (type.id == TypeId::timestamp && target.id == type.id && target.is_utc == type.is_utc))
    return append_scaled_integer(builder, {get_number<Int128>(column, type, row), type.scale});
  return append_parsed(builder, format_value(column, type, row));
}

std::optional<std::size_t> append_converted_rows(ColumnBuilder& builder, const Column& column,
                                                 const ColumnType& type, std::size_t row_count) {
  for (std::size_t row = 0; row < row_count; ++row) {
    if (!append_converted(builder, column, type, row)) return row;
  }
  return std::nullopt;
}

std::string format_value(const Column& column, const ColumnType& type, std::size_t row) {
  if (type.id == TypeId::null || column.is_null(row)) return "null";
  if (type.is_string()) return std::string(column.get_string(row));
  if (type.is_list()) {
    std::vector<std::string> elements;
    for (auto [i, end] = get_element_range(column, type, row); i < end; ++i)
      elements.push_back(format_value(column.children[0], type.children[0], i));
    return fmt::format("[{}]", fmt::join(elements, ","));
  }
  if (type.id == TypeId::boolean) return column.get_value<bool>(row) ? "true" : "false";
  if (type.is_integer() || type.is_floating_point()) {
    return visit_value_type(
        type.id, [&]<class T>(T) { return fmt::format("{}", column.get_value<T>(row)); });
  }
  Buffer text;
  if (type.id == TypeId::decimal) print_decimal(text, column.get_value<Int128>(row), type.scale);
  if (type.id == TypeId::date) print_date(text, column.get_value<std::int32_t>(row));
  if (type.id == TypeId::timestamp)
    print_timestamp(text, column.get_value<std::int64_t>(row), type.scale);
  if (type.is_utc) text.push_back('Z');
  return std::string(text.view());
}

std::string describe_type_mismatch(const ColumnSchema& column, std::string_view value) {
  std::string_view suggestion = "text";
  if (column.type.is_number() && !column.type.is_floating_point() && try_parse<double>(value) &&
      value.find_first_of(".eE") != std::string_view::npos)
    suggestion = "float64";
  return fmt::format(
      "column {} has the type {}, which cannot represent {}; specify another type, as in --types "
      "'{}:{}'",
      quote(column.name), format_type(column.type), quote(value), column.name, suggestion);
}

}  // namespace faro
