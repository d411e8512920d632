#pragma once

#include "io/table_format.hpp"

namespace faro {

/// The formats in the order of detection.
std::vector<std::unique_ptr<const TableFormat>> make_table_formats();

}  // namespace faro
