// The first lines of an edge list, from which its dialect is detected.
#pragma once

#include <faro/split.hpp>

#include <vector>

namespace graphs {

struct Row {
  std::string text;
  std::uint64_t offset = 0;
  std::vector<std::string> fields{};  ///< Empty if the row is malformed.
};

struct Sample {
  std::vector<Row> comments;      ///< Those before the first row, without their # or %.
  std::vector<Row> rows;          ///< Without comments and empty rows.
  std::uint64_t data_offset = 0;  ///< Lines that start before it are not rows.
  char separator = 0;
  std::size_t field_count = 0;  ///< The most frequent one among `rows`.

  /// Whether `row` has `field_count` fields, of which at least two are not empty.
  bool is_well_formed(const Row& row) const;
};

/// Reads and splits the first rows of `file`. Throws Error if the separator is ambiguous.
Sample read_sample(faro::Split& file);

[[noreturn]] void throw_row_error(faro::Split& file, const Row& row, const std::string& reason);

}  // namespace graphs
