#pragma once

#include "util/file.hpp"

namespace faro {

/// Opens this rank's spill file in `scratch_directory`. If that is empty, uses the first of
/// $TMPDIR, /tmp, /var/tmp and `fallback_directory` that is writable and not memory-backed.
File open_spill_file(const std::string& scratch_directory, const std::string& fallback_directory);

}  // namespace faro
