#pragma once

#include <vector>

#include "formats/jsonl/json_values.hpp"

namespace faro {

/// The text around the scalar values of a line that simdjson has parsed.
///
/// Most lines have the same keys, in the same order, as the line before. Comparing that text with
/// the pattern validates such a line and finds its values, without tokenising it.
class LinePattern {
 public:
  /// What a scalar's position means to the reader.
  struct Slot {
    const JsonColumn* column = nullptr;  ///< Null if the value is not read.
    bool is_constant = false;            ///< Whether a line with another value must not match.
  };

  /// A pattern that matches no line.
  LinePattern() = default;
  /// `slots` has one element for each of the `tokens` of `line`, and no container has a column.
  LinePattern(std::string_view line, std::span<const JsonToken> tokens, std::span<const Slot> slots,
              std::vector<ColumnBuilder*> missing_columns);

  /// Appends the values of the line at `start`, which must be valid UTF-8, be padded and have a
  /// line end. Returns the address of the line end. Returns null if the line does not match or a
  /// value does not fit; the caller must then discard the partial row.
  const char* append_row(const char* start) const;

 private:
  /// A range of `text_`.
  struct Constant {
    std::size_t offset = 0;
    std::size_t size = 0;
  };
  struct Step {
    Constant prefix;
    const JsonColumn* column;
  };

  Constant add_constant(std::string_view text);
  bool skip_constant(const char*& cursor, Constant constant) const;

  Buffer text_;
  std::vector<Step> steps_;
  Constant suffix_;
  std::vector<ColumnBuilder*> missing_columns_;
};

}  // namespace faro
