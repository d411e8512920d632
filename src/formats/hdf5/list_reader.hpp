// Columns that are groups with `offsets` and `data`: the texts and arrays of a Faro result.
#pragma once

#include "formats/hdf5/column_reader.hpp"

namespace faro::hdf5 {

bool is_list_group(FileSet& files, const std::string& group_path);

/// Whether its `data` is a dataset of single bytes. Throws if the group is not a column.
bool holds_text(FileSet& files, const ColumnLocation& group);

std::unique_ptr<ColumnReader> open_list_reader(FileSet& files, const ColumnLocation& group,
                                               const detail::ColumnRequest& request,
                                               ReadSettings settings);

}  // namespace faro::hdf5
