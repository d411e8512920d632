// Recognises totals rows, which would otherwise be read as data.
#pragma once

#include "formats/csv/sample.hpp"

namespace faro {

/// Unless --skip-footer is given, this many rows at the end of a file are checked for totals.
inline constexpr std::size_t checked_footer_rows = 5;

/// Whether the whole field is a label such as "Total" or "Grand total:".
bool is_totals_label(std::string_view field);

/// Whether one of the last rows of a file looks like a totals row.
bool is_totals_footer(const CsvRow& row, const Csv& format);

}  // namespace faro
