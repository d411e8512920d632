#pragma once

#include "formats/csv/field_scanner.hpp"

namespace faro {

/// Whether the first line of a split starts inside a quoted field. If the split has a
/// `first_record_offset`, its first line is the one at that offset.
bool starts_in_quotes(Split& split, const CsvDialect& dialect);

}  // namespace faro
