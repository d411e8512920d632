#include "cli/option_values.hpp"

#include <fmt/format.h>

#include <map>

#include "util/parsing.hpp"
#include "util/strings.hpp"

namespace faro {

double parse_duration(std::string_view text) {
  const auto make_error = [&] {
    return UsageError(quote(text) + " is not a duration, such as 90s, 15m, 2h or 1:30:00");
  };
  const auto parse_component = [&](std::string_view component) {
    const std::optional<double> number = try_parse<double>(component);
    if (!number || !(*number >= 0)) throw make_error();
    return *number;
  };
  const std::map<char, double> units = {{'s', 1}, {'m', 60}, {'h', 3600}, {'d', 86400}};
  if (!text.empty() && units.contains(text.back()))
    return parse_component(text.substr(0, text.size() - 1)) * units.at(text.back());

  const std::size_t dash = text.find('-');
  const bool has_days = dash != std::string_view::npos;
  const std::vector<std::string_view> components =
      split_at(has_days ? text.substr(dash + 1) : text, ':');
  if (has_days ? components.size() != 3 : components.size() > 3) throw make_error();
  double seconds = 0;
  for (const std::string_view component : components)
    seconds = 60 * seconds + parse_component(component);
  return seconds + (has_days ? parse_component(text.substr(0, dash)) * units.at('d') : 0);
}

std::size_t parse_size_in_range(std::string_view text, std::size_t min_size, std::size_t max_size) {
  const std::size_t size = parse_size(text);
  if (size < min_size) {
    throw UsageError(fmt::format("{} is too small; the minimum is {}", format_bytes(size),
                                 format_bytes(min_size)));
  }
  if (size > max_size) {
    throw UsageError(fmt::format("{} is too large; the maximum is {}", format_bytes(size),
                                 format_bytes(max_size)));
  }
  return size;
}

char parse_csv_character(std::string_view text) {
  const char character = parse_character(text);
  if (character == '\r' || character == '\n' || character == '\0')
    throw UsageError(quote(text) + " is a line end or NUL, which CSV cannot use here");
  return character;
}

}  // namespace faro
