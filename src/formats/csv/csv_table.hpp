#pragma once

#include "io/table_format.hpp"

namespace faro {

std::unique_ptr<const TableFormat> make_csv_table_format();

}  // namespace faro
