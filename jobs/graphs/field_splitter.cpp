#include "field_splitter.hpp"

#include <faro/text.hpp>

#include <algorithm>

namespace graphs {
namespace {

bool is_whitespace(char c) { return c == ' ' || c == '\t' || c == '\f'; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_uppercase_hex_digit(char c) { return is_digit(c) || (c >= 'A' && c <= 'F'); }

}  // namespace

bool is_integer(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), is_digit);
}

bool is_missing_value(std::string_view field) {
  constexpr std::array markers{"",     "-",    "?",    "NA",   "N/A", "n/a",
                               "#N/A", "NULL", "null", "None", "\\N"};
  return std::find(markers.begin(), markers.end(), field) != markers.end();
}

bool is_comment(std::string_view line) {
  if (!line.starts_with('%')) return line.starts_with('#');
  return line.size() < 3 || !is_uppercase_hex_digit(line[1]) || !is_uppercase_hex_digit(line[2]);
}

const char* FieldSplitter::split(std::string_view line) {
  fields.clear();
  unescaped_.clear();
  if (unescaped_.capacity() < line.size()) unescaped_.reserve(line.size());
  for (;; line.remove_prefix(1)) {
    skip_padding(line);
    if (separator_ == blank_separator && (line.empty() || line.front() == '#')) return nullptr;
    if (fields.size() == 2 && line.starts_with('{') && faro::trim(line).ends_with('}')) {
      fields.push_back(faro::trim(line));
      return nullptr;
    }
    if (!consume_quoted_field(line)) {
      if (const char* reason = consume_unquoted_field(line)) return reason;
    }
    if (line.empty()) return nullptr;
  }
}

void FieldSplitter::skip_padding(std::string_view& text) const {
  while (!text.empty() && is_whitespace(text.front()) &&
         (separator_ == blank_separator || text.front() != separator_))
    text.remove_prefix(1);
}

bool FieldSplitter::consume_quoted_field(std::string_view& text) {
  if (!text.starts_with(quote_)) return false;
  const std::size_t start = unescaped_.size();
  std::string_view remaining = text;
  do {
    const std::size_t quote_index = remaining.find(quote_, 1);
    if (quote_index == std::string_view::npos) return false;
    unescaped_ += remaining.substr(1, quote_index);  // With the quote, in case it is doubled.
    remaining.remove_prefix(quote_index + 1);
  } while (remaining.starts_with(quote_));
  unescaped_.pop_back();

  const bool is_blank_separated = separator_ == blank_separator;
  if (!is_blank_separated) skip_padding(remaining);
  if (!remaining.empty() &&
      !(is_blank_separated ? is_whitespace(remaining.front()) : remaining.front() == separator_))
    return false;
  fields.push_back(std::string_view(unescaped_).substr(start));
  text = remaining;
  return true;
}

const char* FieldSplitter::consume_unquoted_field(std::string_view& text) {
  const auto end = separator_ == blank_separator
                       ? std::find_if(text.begin(), text.end(), is_whitespace)
                       : std::find(text.begin(), text.end(), separator_);
  std::string_view field = faro::trim({text.begin(), end});
  text = {end, text.end()};
  // Only CSV reserves the quote: in other dialects a name may start with one.
  if (field.starts_with(quote_) && !is_whitespace(separator_))
    return "a quoted field must end with a quote on the same line";
  if (const std::size_t hash_index = field.find(" #"); hash_index != std::string_view::npos) {
    const std::string_view prefix = faro::trim(field.substr(0, hash_index));
    if (is_integer(prefix)) {
      field = prefix;
      text = {};
    } else if (field.find(" # ") != std::string_view::npos) {
      return "cannot determine whether # starts a comment; quote the name, or delete the comment";
    }
  }
  fields.push_back(field);
  return nullptr;
}

}  // namespace graphs
