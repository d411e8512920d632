#pragma once

#include <string>
#include <vector>

namespace faro {

/// `faro cat`: prints files of any supported format as text. Returns the exit status.
int run_cat(const std::vector<std::string>& arguments);

}  // namespace faro
