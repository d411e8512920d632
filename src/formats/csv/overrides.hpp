#pragma once

#include <faro/csv.hpp>

namespace faro {

/// Replaces each of `options` that `format.overrides` sets. Throws UsageError for an invalid value.
void apply_overrides(const Csv& format, InputOptions& options);

/// For a message: `--skip-title 2` or, if the input has a parameter for it, `-D left_skip_title=2`.
std::string format_option(const Csv& format, std::string name, std::string_view value);

}  // namespace faro
