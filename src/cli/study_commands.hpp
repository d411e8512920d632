// The commands that analyse runs. Each returns the exit status.
#pragma once

#include <string>
#include <vector>

namespace faro {

/// `faro report`: writes the page of a finished run.
int run_report(const std::vector<std::string>& arguments);

/// `faro scaling`: replaces this process by bench/scaling.py, so it returns only after a failure.
int run_scaling(const std::vector<std::string>& arguments);

}  // namespace faro
