#include "formats/csv/dates.hpp"

#include <fmt/format.h>

#include "util/strings.hpp"

namespace faro {
namespace {

using DateOrder = CsvDialect::DateOrder;

struct DateParts {
  int year = 0;
  bool has_short_year = false;
  int first = 0;                         ///< The day or the month, whichever is written first.
  int second = 0;                        ///< The other.
  DateOrder order = DateOrder::unknown;  ///< If this date alone shows it.
  bool has_numeric_order = false;        ///< Whether it starts with both as numbers.
  std::string_view time{};
};

/// Removes leading letters and digits, and returns them.
std::string_view consume_date_token(std::string_view& text) {
  const auto* end =
      std::find_if(text.begin(), text.end(), [](unsigned char c) { return std::isalnum(c) == 0; });
  const std::string_view token(text.begin(), end);
  text.remove_prefix(token.size());
  return token;
}

/// Returns 0 for a token that is neither an English month nor its abbreviation.
int find_month(std::string_view token) {
  constexpr auto names = std::to_array<std::string_view>(
      {"january", "february", "march", "april", "may", "june", "july", "august", "september",
       "october", "november", "december"});
  for (std::size_t i = 0; token.size() >= 3 && i < names.size(); ++i) {
    if (names[i].starts_with(to_lower(token))) return static_cast<int>(i) + 1;
  }
  return 0;
}

int parse_day_or_month(std::string_view token) {
  return token.size() <= 2 ? try_parse<int>(token).value_or(0) : find_month(token);
}

DateOrder infer_numeric_order(const DateParts& date, char separator) {
  if (date.first > 12 || separator == '.') return DateOrder::day_first;
  return date.second > 12 ? DateOrder::month_first : DateOrder::unknown;
}

std::optional<DateParts> split_date(std::string_view text) {
  std::array<std::string_view, 3> tokens{consume_date_token(text)};
  const char separator = text.empty() ? '\0' : text[0];
  if (std::string_view("/.- ").find(separator) == std::string_view::npos) return std::nullopt;
  for (std::size_t i = 1; i < tokens.size(); ++i) {
    if (text.starts_with(", ")) text.remove_prefix(1);
    if (!text.starts_with(separator)) return std::nullopt;
    text.remove_prefix(1);
    tokens[i] = consume_date_token(text);
  }
  const bool is_year_first = tokens[0].size() == 4 && find_month(tokens[0]) == 0;
  if (is_year_first) std::rotate(tokens.begin(), tokens.begin() + 1, tokens.end());
  DateParts date{try_parse<int>(tokens[2]).value_or(-1), tokens[2].size() == 2,
                 parse_day_or_month(tokens[0]), parse_day_or_month(tokens[1])};
  const bool has_month_name = tokens[0].size() > 2 || tokens[1].size() > 2;
  // Other forms are more likely version numbers or codes.
  const bool is_date_form =
      has_month_name || separator == '/' || (separator != ' ' && !date.has_short_year);
  if (!is_date_form || date.year < 0 || (tokens[2].size() != 4 && !date.has_short_year) ||
      std::min(date.first, date.second) < 1 || std::min(date.first, date.second) > 12 ||
      std::max(date.first, date.second) > 31)
    return std::nullopt;
  date.has_numeric_order = !is_year_first && !has_month_name;
  date.order =
      is_year_first || tokens[0].size() > 2 ? DateOrder::month_first : DateOrder::day_first;
  if (date.has_numeric_order) date.order = infer_numeric_order(date, separator);
  date.time = trim(text);
  const bool has_time = try_parse<int>(date.time.substr(0, date.time.find(':'))).has_value();
  return date.time.empty() || has_time ? std::optional(date) : std::nullopt;
}

/// Pads the hour, and removes AM or PM. The caller validates the result.
std::string normalize_time(std::string_view time) {
  const std::size_t colon = time.find(':');
  std::optional<int> hour = try_parse<int>(time.substr(0, colon));
  if (!hour || colon == std::string_view::npos) return std::string(time);
  const std::string suffix = to_lower(time.substr(time.size() - 2));
  if ((suffix == "am" || suffix == "pm") && *hour >= 1 && *hour <= 12) {
    hour = *hour % 12 + (suffix == "pm" ? 12 : 0);
    time.remove_suffix(suffix.size());
  }
  return fmt::format("{:02}{}", *hour, trim(time.substr(colon)));
}

}  // namespace

std::optional<std::string> normalize_date(std::string_view field, const CsvDialect& dialect) {
  std::optional<DateParts> date = split_date(field);
  if (!date) return std::nullopt;
  if (date->has_numeric_order && dialect.date_order != DateOrder::unknown)
    date->order = dialect.date_order;
  if ((date->order == DateOrder::unknown && date->first != date->second) ||
      (date->has_short_year && !dialect.is_date_order_specified)) {
    throw BadRecord(fmt::format(
        "the date {} is ambiguous; specify -D date_order=dmy or mdy, or --types COLUMN:text",
        quote(field)));
  }
  if (date->order == DateOrder::day_first) std::swap(date->first, date->second);
  constexpr int first_short_year = 69;  // As in POSIX, 69 is 1969 and 68 is 2068.
  if (date->has_short_year) date->year += date->year >= first_short_year ? 1900 : 2000;
  return fmt::format("{:04}-{:02}-{:02}{}{}", date->year, date->first, date->second,
                     date->time.empty() ? "" : " ", normalize_time(date->time));
}

bool is_like_date(std::string_view field) { return split_date(field).has_value(); }

bool DateOrderDetector::may_add_evidence(std::string_view field) {
  const auto digit_count = std::ranges::find_if_not(field, is_digit) - field.begin();
  return (digit_count == 1 || digit_count == 2) &&
         digit_count < std::ssize(field);  // A day or a month.
}

void DateOrderDetector::add_rows(SampleRows rows) {
  for (const SampleRow& row : rows) {
    for (const std::string& field : row.fields) {
      if (!may_add_evidence(field)) continue;
      const std::optional<DateParts> date = split_date(field);
      if (!date || !date->has_numeric_order || date->has_short_year) continue;
      has_day_first_ = has_day_first_ || date->order == DateOrder::day_first;
      has_month_first_ = has_month_first_ || date->order == DateOrder::month_first;
    }
  }
}

void DateOrderDetector::update_dialect(CsvDialect& dialect) const {
  const std::string& specified = format_.date_order;
  dialect.is_date_order_specified = !specified.empty();
  if (dialect.is_date_order_specified) {
    if (specified != "dmy" && specified != "mdy")
      throw UsageError("date_order must be dmy or mdy, not " + quote(specified));
    dialect.date_order = specified == "dmy" ? DateOrder::day_first : DateOrder::month_first;
  } else if (has_day_first_ != has_month_first_) {
    dialect.date_order = has_day_first_ ? DateOrder::day_first : DateOrder::month_first;
  }
}

}  // namespace faro
