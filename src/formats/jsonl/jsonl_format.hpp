#pragma once

#include "io/output_format.hpp"

namespace faro {

/// JSON Lines: one object per record.
std::shared_ptr<const OutputFormat> make_jsonl_format();

}  // namespace faro
