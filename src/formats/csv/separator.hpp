#pragma once

#include "formats/csv/input.hpp"

namespace faro {

/// Returns the dialect of a file of a Faro result, if its report states one.
std::optional<CsvDialect> find_result_dialect(CsvInput& input, const Split& file,
                                              const CsvSample& sample);

/// Returns the separator, quote and escape character of all other files. Throws Error if the
/// separator is ambiguous, or differs between files.
CsvDialect detect_delimiters(CsvInput& input);

}  // namespace faro
