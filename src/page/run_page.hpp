#pragma once

#include "page/run_record.hpp"

namespace faro::page {

/// One HTML document, which has no scripts and loads nothing.
std::string render_run_page(const RunRecord& run);

}  // namespace faro::page
