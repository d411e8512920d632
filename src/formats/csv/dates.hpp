// Dates as spreadsheets write them, such as 2/29/2024 1:05 PM, 29.02.2024 and 29 Feb 2024.
#pragma once

#include "formats/csv/sample.hpp"

namespace faro {

/// Returns a date, and any time after it, in ISO 8601, or nothing if the field is no date. Throws
/// BadRecord if the dialect does not determine the order of its parts.
std::optional<std::string> normalize_date(std::string_view field, const CsvDialect& dialect);

/// Whether a field has the form of a date, in any order of its parts.
bool is_like_date(std::string_view field);

/// Determines whether the day or the month comes first, from the dates in an input's samples.
class DateOrderDetector {
 public:
  explicit DateOrderDetector(const Csv& format) : format_(format) {}

  void add_rows(SampleRows rows);
  /// A fast filter: false only if the field cannot change the result.
  static bool may_add_evidence(std::string_view field);
  /// Sets `date_order` and `is_date_order_specified`.
  void update_dialect(CsvDialect& dialect) const;

 private:
  const Csv& format_;
  bool has_day_first_ = false;
  bool has_month_first_ = false;
};

}  // namespace faro
