// The lexical rules of an edge list: comments, separators and quotes.
#pragma once

#include <faro/split.hpp>

#include <vector>

namespace graphs {

/// The separator that stands for any sequence of spaces and tabs.
inline constexpr char blank_separator = ' ';

bool is_integer(std::string_view text);

/// Whether a field is empty, or is a marker such as NA or NULL.
bool is_missing_value(std::string_view field);

/// Whether a trimmed line starts with #, or with a % that is not a URL escape such as %C3.
bool is_comment(std::string_view line);

class FieldSplitter {
 public:
  FieldSplitter(char separator, const faro::InputOptions& options)
      : separator_(separator), quote_(options.quote.value_or('"')) {}

  /// Sets `fields`, which remain valid until the next call. Returns null, or the reason why `line`
  /// is malformed. A trailing comment is dropped, and NetworkX's `{...}` is one field.
  const char* split(std::string_view line);

  std::vector<std::string_view> fields;

 private:
  void skip_padding(std::string_view& text) const;
  bool consume_quoted_field(std::string_view& text);
  const char* consume_unquoted_field(std::string_view& text);

  char separator_;
  char quote_;
  std::string unescaped_;  // Backs the quoted fields.
};

}  // namespace graphs
