#pragma once

#include "io/output_format.hpp"

namespace faro {

/// One text file per task, as the job's record writer prints it, and optionally compressed.
std::shared_ptr<const OutputFormat> make_text_format();

}  // namespace faro
