#pragma once

#include "formats/csv/sample.hpp"

namespace faro {

using DecimalMark = detail::CsvDialect::DecimalMark;

struct CsvNumber {
  double value = 0;  ///< If `is_ambiguous`, with the mark read as a decimal mark.
  /// The mark in the text or, if the text has only thousands separators, the other one.
  DecimalMark decimal_mark = DecimalMark::unknown;
  bool has_digit_groups = false;
  bool is_ambiguous = false;  ///< Its only mark could also separate thousands, as in 1,234.
};

/// Parses a number with a point or a comma as its decimal mark, and the other, a space or an
/// apostrophe between thousands.
std::optional<CsvNumber> parse_csv_number(std::string_view field);

/// Whether a field that parses as a number has four groups of digits, as in 192.168.100.200.
inline bool is_like_ip_address(std::string_view field) {
  return std::count(field.begin(), field.end(), '.') == 3 && field.find(',') == field.npos;
}

/// Whether a field in a numeric column stands for no value: empty, NA, \N and the like.
bool is_missing_value(std::string_view field);

/// Determines the decimal mark of an input from the unambiguous numbers in its files' samples.
class DecimalMarkDetector {
 public:
  explicit DecimalMarkDetector(const Csv& format) : format_(format) {}

  void add_rows(SampleRows rows, const CsvDialect& dialect);
  /// A fast filter: false only if the field cannot change the result.
  bool may_add_evidence(std::string_view field) const;
  /// Sets `decimal_mark`, `has_digit_groups` and `rejects_other_mark`.
  void update_dialect(CsvDialect& dialect) const;

 private:
  const Csv& format_;
  bool has_point_ = false;
  bool has_comma_ = false;
  bool has_digit_groups_ = false;
  bool has_ambiguous_number_ = false;
};

}  // namespace faro
