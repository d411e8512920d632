// Attributes that are named by a path such as "Header@BoxSize" or "Header@MassTable/1".
#pragma once

#include "formats/hdf5/column_reader.hpp"

namespace faro::hdf5 {

/// Whether `path` has an '@' that is not part of the name of an object in the file.
bool is_attribute_path(FileSet& files, const std::string& path);

/// Text, float, double or a 64-bit integer.
Schema get_attribute_type(FileSet& files, const std::string& path);

/// The bytes of the text, or of the numbers in the requested type.
std::string read_attribute_bytes(FileSet& files, const detail::ColumnRequest& request);

/// A column that has the attribute's value in each row.
std::unique_ptr<ColumnReader> open_attribute_reader(FileSet& files,
                                                    const detail::ColumnRequest& request);

}  // namespace faro::hdf5
