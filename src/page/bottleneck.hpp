#pragma once

#include "page/run_record.hpp"

namespace faro::page {

/// A sentence on what limited the run, followed by any contributing causes. It is plain text.
std::string describe_bottleneck(const RunRecord& run);

}  // namespace faro::page
