#include "formats/csv/overrides.hpp"

#include <fmt/format.h>

#include "util/parsing.hpp"
#include "util/strings.hpp"

namespace faro {

void apply_overrides(const Csv& format, InputOptions& options) {
  const CsvOverrides& overrides = format.overrides;
  const auto parse_delimiter = [](const std::string& text) {
    const char character = parse_character(text);
    if (character == '\r' || character == '\n' || character == '\0')
      throw UsageError(quote(text) + " cannot be a CSV separator, quote or escape character");
    return character;
  };
  const auto parse_count = [&](std::string_view name, const std::string& text) {
    if (const std::optional<std::size_t> count = try_parse<std::size_t>(text)) return *count;
    throw UsageError(fmt::format("-D {}{}: {} is not a non-negative integer",
                                 overrides.parameter_prefix, name, quote(text)));
  };
  if (!overrides.separator.empty()) options.separator = parse_delimiter(overrides.separator);
  if (!overrides.escape.empty()) options.escape = parse_delimiter(overrides.escape);
  if (!overrides.quote.empty()) {
    options.quote = to_lower(overrides.quote) == "none" ? InputOptions::no_quote
                                                        : parse_delimiter(overrides.quote);
  }
  if (!overrides.skip_title.empty())
    options.skip_title = parse_count("skip_title", overrides.skip_title);
  if (!overrides.skip_footer.empty())
    options.skip_footer = parse_count("skip_footer", overrides.skip_footer);
}

std::string format_option(const Csv& format, std::string name, std::string_view value) {
  const std::string& prefix = format.overrides.parameter_prefix;
  if (prefix.empty()) return fmt::format("--{} {}", name, value);
  std::replace(name.begin(), name.end(), '-', '_');
  return fmt::format("-D {}{}={}", prefix, name, value);
}

}  // namespace faro
