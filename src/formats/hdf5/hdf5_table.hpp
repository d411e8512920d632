#pragma once

#include "io/table_format.hpp"

namespace faro {

/// Reads a group, whose datasets are the columns, or a compound dataset, whose members are.
std::unique_ptr<const TableFormat> make_hdf5_table_format();

}  // namespace faro
