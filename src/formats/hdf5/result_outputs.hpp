// Finds the outputs in an existing result.h5.
#pragma once

#include <map>
#include <optional>

#include "formats/hdf5/hdf5_handle.hpp"

namespace faro::hdf5 {

/// Returns nothing unless `file` is a Faro result. Throws if its version is too new.
std::optional<int> read_format_version(hid_t file, const std::string& path);

/// Whether the object at `path` from `parent` has the attributes of an output.
bool is_output(hid_t parent, const char* path);

/// The path of each output's group or dataset, by the output's name.
std::map<std::string, std::string> find_outputs(hid_t file, const std::string& action);

}  // namespace faro::hdf5
