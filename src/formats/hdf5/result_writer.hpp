#pragma once

#include "comm/communicator.hpp"
#include "io/output_format.hpp"

namespace faro::hdf5 {

struct ResultOptions {
  bool compress = false;
  bool fixed_strings = false;
};

/// Collective: writes all ranks' table parts and attributes as result.h5, and returns its
/// description.
OutputFile write_result(Communicator& communicator, std::vector<TablePart> local_parts,
                        const FinalizeSettings& settings, ResultOptions options);

}  // namespace faro::hdf5
