#pragma once

#include <functional>
#include <string>

namespace faro::hdf5 {

/// Prints a result.h5 as the job would have written it in text, named outputs included, in the
/// order of those files' names. `write` receives the text in chunks.
void print_result(const std::string& path, const std::function<void(std::string_view)>& write);

}  // namespace faro::hdf5
