// The first rows of a CSV file, from which the dialect and the header are detected.
#pragma once

#include <functional>

#include "formats/csv/field_scanner.hpp"

namespace faro {

struct SampleRow {
  std::vector<std::string> fields;
  std::string text;
  std::uint64_t offset = 0;
  /// Whether a quote is unpaired or has text after it, as with the wrong separator.
  bool has_stray_quote = false;

  /// The number of fields, not counting empty ones at the end.
  std::size_t get_filled_width() const {
    std::size_t width = fields.size();
    while (width > 0 && fields[width - 1].empty()) --width;
    return width;
  }

  /// The field, or an empty one if the row is shorter.
  std::string_view get_field(std::size_t column) const {
    return column < fields.size() ? fields[column] : std::string_view();
  }
};

using SampleRows = std::span<const SampleRow>;

class CsvSample {
 public:
  /// Reads up to 1,000 lines or 1 MiB, from the first line that is not blank.
  explicit CsvSample(Split& split);

  /// The separator that a first line such as `sep=;` declares, as Excel writes it.
  std::optional<char> declared_separator;
  /// The offset after that line, and after the title that the options skip.
  std::uint64_t start_offset = 0;
  std::vector<std::string> skipped_title;

  bool contains(char character) const { return lines_.view().find(character) != std::string::npos; }

  std::string_view get_first_line() const {
    return lines_.view().substr(0, lines_.view().find_first_of("\r\n"));
  }

  /// The first 100 rows that are not blank, without the footer that the options skip. If
  /// `is_redundant` is given, and is true for all of them, it returns only the first few.
  std::vector<SampleRow> parse_rows(
      const CsvDialect& dialect, const std::function<bool(const CsvRow&)>& is_redundant = {}) const;

 private:
  Buffer lines_;
  std::size_t footer_row_count_ = 0;  // 0 unless the sample reaches the end of the file.
};

/// The most frequent number of fields, and among equally frequent ones, that of the last row.
std::size_t get_modal_width(SampleRows rows);

/// The columns that the job declares as numeric, up to the last filled field of this row.
std::vector<std::size_t> get_declared_columns(const Csv& format, const SampleRow& row);

}  // namespace faro
