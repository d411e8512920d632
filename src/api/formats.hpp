#pragma once

#include "io/output_format.hpp"

namespace faro {

struct FormatOptions {
  bool hdf5_fixed_strings = false;
};

/// The output formats of this build.
FormatRegistry make_format_registry(const FormatOptions& options = {});

}  // namespace faro
