#pragma once

#include "io/output_format.hpp"

namespace faro {

/// In a build without Apache Arrow, using the format throws an Error that says how to get it.
std::shared_ptr<const OutputFormat> make_parquet_format();

}  // namespace faro
