#pragma once

#include <faro/split.hpp>

#include <functional>
#include <vector>

namespace faro::hdf5 {

/// Prints the columns at `paths` side by side, separated by tabs. Unless `is_raw`, the values are
/// decoded, and a missing number is printed as NaN. `write` receives the text in chunks.
void print_datasets(Split& file, const std::vector<std::string>& paths, bool is_raw,
                    const std::function<void(std::string_view)>& write);

}  // namespace faro::hdf5
