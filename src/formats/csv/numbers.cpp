#include "formats/csv/numbers.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "util/strings.hpp"

namespace faro {
namespace {

/// Whether `text` is an optional sign, one to three digits, and then groups of three.
bool has_valid_groups(std::string_view text, char group_separator) {
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  if (text.size() < 5 || text.size() % 4 == 0 || text.front() == '0') return false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if ((text.size() - i) % 4 == 0 ? text[i] != group_separator : !is_digit(text[i])) return false;
  }
  return true;
}

DecimalMark to_decimal_mark(char mark) {
  return mark == ',' ? DecimalMark::comma : DecimalMark::point;
}

/// Parses a number that has a space or an apostrophe between thousands, as in 1 234,5.
std::optional<CsvNumber> parse_spaced_number(std::string_view field) {
  for (const std::string_view separator : {" ", "\u00A0", "\u202F", "'", "\u2019"}) {
    if (field.find(separator) == std::string_view::npos) continue;
    std::string text(field);
    for (std::size_t i = 0; (i = text.find(separator, i)) != std::string::npos;)
      text.replace(i, separator.size(), "_");
    const std::size_t mark = text.find_first_of(".,");
    if (!has_valid_groups(std::string_view(text).substr(0, mark), '_')) break;
    CsvNumber number;
    if (mark != std::string::npos) {
      number.decimal_mark = to_decimal_mark(text[mark]);
      text[mark] = '.';
    }
    std::erase(text, '_');
    const std::optional<double> value = try_parse<double>(text);
    if (!value) break;
    number.value = *value;
    return number;
  }
  return std::nullopt;
}

}  // namespace

std::optional<CsvNumber> parse_csv_number(std::string_view field) {
  const std::size_t last = field.find_last_of(".,");
  const char last_mark = last == std::string_view::npos ? '.' : field[last];
  const char other_mark = last_mark == '.' ? ',' : '.';
  CsvNumber number;
  std::string normalized(field);
  if (field.find_first_of(".,") == last) {
    if (last != std::string_view::npos) number.decimal_mark = to_decimal_mark(last_mark);
    number.is_ambiguous = has_valid_groups(field, last_mark);
  } else {
    const bool has_fraction = !has_valid_groups(field, last_mark);
    if (has_fraction && !has_valid_groups(field.substr(0, last), other_mark)) return std::nullopt;
    number.decimal_mark = to_decimal_mark(has_fraction ? last_mark : other_mark);
    number.has_digit_groups = true;
    std::erase(normalized, has_fraction ? other_mark : last_mark);
  }
  std::replace(normalized.begin(), normalized.end(), ',', '.');
  const std::optional<double> value = try_parse<double>(normalized);
  if (!value) return parse_spaced_number(field);
  number.value = *value;
  return number;
}

bool is_missing_value(std::string_view field) {
  constexpr std::array<std::string_view, 8> markers = {"",     "na",   "n/a", "#n/a",
                                                       "null", "none", "nan", "\\n"};
  if (field.size() > 4 || (!field.empty() && field.front() >= '-' && field.front() <= '9'))
    return false;
  return std::find(markers.begin(), markers.end(), to_lower(field)) != markers.end();
}

bool DecimalMarkDetector::may_add_evidence(std::string_view field) const {
  const std::ptrdiff_t point_count = std::ranges::count(field, '.');
  const std::ptrdiff_t comma_count = std::ranges::count(field, ',');
  return point_count > (has_point_ ? 1 : 0) || comma_count > (has_comma_ ? 1 : 0) ||
         point_count + comma_count > 1;
}

void DecimalMarkDetector::add_rows(SampleRows rows, const CsvDialect& dialect) {
  // In a column of text, such as IP addresses, some fields may parse as numbers by chance.
  std::map<std::size_t, bool> verdicts;
  const auto is_text_column = [&](std::size_t column) {
    const auto is_text = [&](const SampleRow& row) {
      const std::string_view field = row.get_field(column);
      return !is_missing_value(field) && (!parse_csv_number(field) || is_like_ip_address(field));
    };
    const auto [verdict, is_new] = verdicts.try_emplace(column, false);
    if (is_new && !format_.has_declared_numbers())
      verdict->second = 2 * std::ranges::count_if(rows, is_text) > std::ssize(rows);
    return verdict->second;
  };
  std::vector<std::size_t> columns;
  for (const SampleRow& row : rows) {
    if (format_.has_declared_numbers()) {
      columns = get_declared_columns(format_, row);
    } else {
      columns.resize(row.fields.size());
      std::iota(columns.begin(), columns.end(), 0);
    }
    for (std::size_t column : columns) {
      if (column < dialect.column_order.size()) column = dialect.column_order[column];
      const std::string_view field = row.get_field(column);
      if (!may_add_evidence(field)) continue;
      const std::optional<CsvNumber> number = parse_csv_number(field);
      if (!number || is_text_column(column)) continue;
      has_ambiguous_number_ = has_ambiguous_number_ || number->is_ambiguous;
      if (number->is_ambiguous) continue;
      has_comma_ = has_comma_ || number->decimal_mark == DecimalMark::comma;
      has_point_ = has_point_ || number->decimal_mark == DecimalMark::point;
      has_digit_groups_ = has_digit_groups_ || number->has_digit_groups;
    }
  }
}

void DecimalMarkDetector::update_dialect(CsvDialect& dialect) const {
  const std::string& specified = format_.decimal_mark;
  if (!specified.empty()) {
    if (specified != "point" && specified != "comma")
      throw UsageError("decimal_mark must be point or comma, not " + quote(specified));
    dialect.decimal_mark = specified == "comma" ? DecimalMark::comma : DecimalMark::point;
    dialect.has_digit_groups = true;
  } else if (has_comma_ != has_point_ || (!has_comma_ && dialect.separator != ';')) {
    dialect.decimal_mark = has_comma_ ? DecimalMark::comma : DecimalMark::point;
    dialect.has_digit_groups = has_digit_groups_;
    dialect.rejects_other_mark = has_comma_ || has_point_ || has_ambiguous_number_;
  }
}

}  // namespace faro
