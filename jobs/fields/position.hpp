#pragma once

#include <faro/text.hpp>

/// One end of a key, F[.C][LETTERS], in the syntax of `sort -k` and Streaming.
struct KeyPosition {
  std::size_t field = 0;
  std::optional<std::size_t> character;
  std::string letters;

  bool has(char letter) const { return letters.find(letter) != std::string::npos; }

  /// Returns nullopt if `text` is malformed, or has a letter that is not in `allowed_letters`.
  static std::optional<KeyPosition> parse(std::string_view text, std::string_view allowed_letters) {
    const std::size_t numbers_end = std::min(text.find_first_not_of("0123456789."), text.size());
    const std::size_t dot_index = std::min(text.find('.'), numbers_end);
    KeyPosition position{faro::try_parse<std::size_t>(text.substr(0, dot_index)).value_or(0),
                         {},
                         std::string(text.substr(numbers_end))};
    if (dot_index < numbers_end)
      position.character =
          faro::try_parse<std::size_t>(text.substr(dot_index + 1, numbers_end - dot_index - 1));
    const bool is_valid = position.field > 0 && (dot_index == numbers_end || position.character) &&
                          position.letters.find_first_not_of(allowed_letters) == std::string::npos;
    return is_valid ? std::optional(position) : std::nullopt;
  }
};

/// The argument of -k: a start position and an optional end position.
struct KeyRange {
  KeyPosition start;
  std::optional<KeyPosition> end;

  bool has(char letter) const { return start.has(letter) || (end && end->has(letter)); }

  /// Throws UsageError.
  KeyRange(std::string_view text, const std::string& letters) {
    const std::size_t comma_index = text.find(',');
    const std::optional<KeyPosition> parsed_start =
        KeyPosition::parse(text.substr(0, comma_index), letters);
    if (comma_index != std::string_view::npos)
      end = KeyPosition::parse(text.substr(comma_index + 1), letters);
    if (!parsed_start || parsed_start->character == 0U ||
        (comma_index != std::string_view::npos && !end)) {
      const std::string position = "F[.C][" + letters + "]";
      throw faro::UsageError("-k " + faro::quote(text) + " is not of the form " + position + "[," +
                             position + "], counting from 1");
    }
    start = *parsed_start;
  }
};
