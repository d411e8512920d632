#include <fmt/format.h>

#include <cmath>

#include "formats/csv/field_scanner.hpp"
#include "formats/csv/header.hpp"
#include "formats/csv/numbers.hpp"

namespace faro {

void CsvRow::refuse(std::size_t index, std::string_view reason) const {
  throw BadRecord(fmt::format("field {}, {}, {}", index + 1, quote((*this)[index]), reason));
}

bool CsvRow::is_blank() const {
  for (std::size_t i = 0; i < size(); ++i) {
    const std::string_view field = trim(get_raw_field(i));
    if (!field.empty() && field != std::string(2, dialect_.quote)) return false;
  }
  return true;
}

std::optional<std::size_t> CsvRow::find_column(std::string_view name) const {
  const std::vector<std::string>& names = header();
  auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) {
    found = std::find_if(names.begin(), names.end(), [&](const std::string& other) {
      return are_names_equivalent(other, name);
    });
  }
  if (found == names.end()) return std::nullopt;
  return static_cast<std::size_t>(found - names.begin());
}

std::size_t CsvRow::get_column(std::string_view name) const {
  if (const std::optional<std::size_t> index = find_column(name)) return *index;
  throw Error(fmt::format("{} has no column {}; {}", path, quote(name),
                          header().empty() ? "it is read without a header (see --header)"
                                           : "its columns are " + quote_names(header())));
}

std::string_view CsvRow::decode_field(std::size_t index) const {
  const char quote_character = dialect_.quote;
  const bool has_quoting = quote_character != InputOptions::no_quote;
  if (dialect_.is_faro_result && !has_quoting) return get_raw_field(index);
  std::string_view field = trim(get_raw_field(index));
  const bool is_quoted = has_quoting && field.starts_with(quote_character);
  if (is_quoted) field = field.substr(1, field.size() - 2);
  const bool has_escape =
      dialect_.escape != 0 && field.find(dialect_.escape) != std::string_view::npos;
  if (!has_escape && (!is_quoted || field.find(quote_character) == std::string_view::npos))
    return field;

  std::string& decoded = decoded_fields_.emplace_back();
  for (std::size_t i = 0; i < field.size(); ++i) {
    const bool escapes_next =
        i + 1 < field.size() &&
        ((is_quoted && field[i] == quote_character) ||
         (has_escape && field[i] == dialect_.escape && is_escapable(field[i + 1], dialect_)));
    decoded += field[escapes_next ? ++i : i];
  }
  return decoded;
}

bool CsvRow::is_missing(std::size_t index) const { return is_missing_value(trim((*this)[index])); }

double CsvRow::parse_floating(std::size_t index, bool must_fit_float) const {
  const std::string_view field = trim((*this)[index]);
  std::optional<double> value;
  if (dialect_.decimal_mark == DecimalMark::point) value = try_parse<double>(field);
  if (!value) {
    const std::optional<CsvNumber> number = parse_csv_number(field);
    if (!number) {
      if (is_missing(index)) refuse(index, "is a missing value");
      const bool follows_header = !header().empty() && offset <= dialect_.data_offset + 1;
      refuse(index, follows_header ? "is not a number (if this row is the header, see --skip-title)"
                                   : "is not a number");
    }
    value = number->value;
    if (number->is_ambiguous && number->decimal_mark != dialect_.decimal_mark) {
      if (!dialect_.has_digit_groups) {
        refuse(index,
               "is ambiguous: its mark may be a decimal mark or a thousands separator; specify "
               "the decimal mark (in bundled jobs, -D decimal_mark=point or comma)");
      }
      value = std::round(*value * 1000);
    } else if (dialect_.rejects_other_mark && number->decimal_mark != DecimalMark::unknown &&
               number->decimal_mark != dialect_.decimal_mark) {
      refuse(
          index,
          "has another decimal mark than the first rows, which makes numbers such as 1.000 "
          "ambiguous; specify the decimal mark (in bundled jobs, -D decimal_mark=point or comma)");
    }
  }
  constexpr double float_overflow_threshold = 0x1.ffffffp127;
  if (must_fit_float && std::isfinite(*value) && std::abs(*value) >= float_overflow_threshold)
    refuse(index, "is out of range");
  return *value;
}

std::int64_t CsvRow::parse_integer(std::size_t index) const {
  const std::string_view field = trim((*this)[index]);
  if (const auto integer = try_parse<std::int64_t>(field)) return *integer;
  if (is_missing(index)) refuse(index, "is a missing value");
  const double value = parse_floating(index);  // Spreadsheets write 12 as 12.00.
  const std::optional<CsvNumber> number = parse_csv_number(field);
  const bool may_be_thousands = number && number->is_ambiguous && !dialect_.has_digit_groups;
  if (value != std::trunc(value) || may_be_thousands) refuse(index, "is not an integer");
  if (std::abs(value) >= 0x1p53) refuse(index, "is out of range");
  return static_cast<std::int64_t>(value);
}

void CsvRow::check_field_count(std::size_t count) const {
  if (size() < count) {
    throw BadRecord(
        fmt::format("field {} is missing; the row has {}, separated by {}{}", size() + 1, size(),
                    separator() == '\t' ? "tabs" : quote({&dialect_.separator, 1}),
                    size() == 1 ? " (see --separator, --skip-title and --skip-footer)" : ""));
  }
  for (std::size_t i = count; i < size(); ++i) {
    if (!(*this)[i].empty()) {
      refuse(i,
             fmt::format("is beyond the {} that a row should have{}", count,
                         header().empty() ? " in an input without a header (see --header)" : ""));
    }
  }
}

}  // namespace faro
