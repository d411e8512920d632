#pragma once

#include "io/output_format.hpp"

namespace faro {

/// One result.h5 for all tasks and named outputs. With `fixed_strings`, a text column is a dataset
/// of fixed-width strings in place of data and offsets.
std::shared_ptr<const OutputFormat> make_hdf5_format(bool fixed_strings);

/// Reinstalls the host program's HDF5 error handler, if Faro's use of HDF5 has replaced it.
void restore_hdf5_error_handler();

}  // namespace faro
