// Parsers for the values of options and parameters. Each throws UsageError for invalid text.
#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace faro {

/// Accepts true, yes and 1, or false, no and 0, in any letter case.
bool parse_boolean(std::string_view text);

/// Accepts one byte, or one of the spellings `tab`, `\t` and `\0`.
char parse_character(std::string_view text);

/// Splits `key=value` at the first equals sign.
std::pair<std::string, std::string> parse_definition(std::string_view text);

}  // namespace faro
