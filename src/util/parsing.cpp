#include "util/parsing.hpp"

#include "util/strings.hpp"

namespace faro {

bool parse_boolean(std::string_view text) {
  const std::string word = to_lower(text);
  if (word == "true" || word == "yes" || word == "1") return true;
  if (word == "false" || word == "no" || word == "0") return false;
  throw UsageError(quote(text) + " is not a boolean; expected true, false, yes or no");
}

char parse_character(std::string_view text) {
  if (text == "tab" || text == "\\t") return '\t';
  if (text == "\\0") return '\0';
  if (text.size() != 1) throw UsageError(quote(text) + " is not one character, or `tab`");
  return text.front();
}

std::pair<std::string, std::string> parse_definition(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos)
    throw UsageError(quote(text) + " is not of the form key=value");
  return {std::string(text.substr(0, equals)), std::string(text.substr(equals + 1))};
}

}  // namespace faro
