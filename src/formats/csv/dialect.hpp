#pragma once

#include "formats/csv/field_scanner.hpp"

namespace faro {

/// The dialect that `Csv::inspect` stored for the split's file. If a reader that wraps `Csv` has
/// not forwarded `inspect`, the file is treated as an input of its own. It also applies
/// `format.overrides` to `split.options`.
CsvDialect load_dialect(Split& split, const Csv& format);

}  // namespace faro
