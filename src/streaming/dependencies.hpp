// Finds the files, other than the input, that a job's scripts depend on.
#pragma once

#include <set>

#include "settings.hpp"

namespace streaming {

/// The regular files that are in -files, at any depth, or that a command names. A name may be a
/// word, a part of a word (as in `--table=FILE`), or be inside the argument of `sh -c`. The targets
/// of output redirections, `tee` and `touch` are excluded.
///
/// Throws Error if a shell would read or execute a script with CRLF line ends: a shell treats the
/// CR as part of a word, which can change the output with no failure.
std::set<std::string> find_dependencies(const Settings& settings);

}  // namespace streaming
