#pragma once

#include <faro/detail/job/source.hpp>

namespace faro {

using detail::InputItem;
using detail::InputListing;
using detail::InputRange;

/// Expands files, directories, globs and @lists, in the order given and then by name. Names that
/// start with `_` or `.` are skipped in directories and globs, and counted. The @lists themselves
/// are the listing's dependencies.
InputListing list_files(const std::vector<std::string>& arguments);

inline std::vector<InputItem> list_inputs(const std::vector<std::string>& arguments) {
  return list_files(arguments).items;
}

/// The current size and times of a file.
InputItem stat_input(const std::string& path);

}  // namespace faro
