#pragma once

#include <string>
#include <system_error>
#include <vector>

namespace faro {

struct GlobResult {
  struct Failure {
    std::string path;
    std::error_code error;
  };

  std::vector<std::string> matches;  ///< Unsorted.
  /// The paths that could not be listed or examined, and so may hide further matches.
  std::vector<Failure> failures;
};

/// Expands `*`, `?`, `[...]` and `{a,b}` in `pattern`, as a shell does.
GlobResult expand_glob(const std::string& pattern);

}  // namespace faro
