// Functions shared by the readers of HDF5 input.
#pragma once

#include "formats/hdf5/column_reader.hpp"

namespace faro::hdf5 {

inline constexpr std::string_view missing_group_counter = "HDF5 files without the group";

[[noreturn]] void throw_dataset_not_found(const std::string& path);

/// Calls `inspect_file` for each input. It validates the job's datasets and adds their storage to
/// `files`, or returns false if the file lacks their group. Throws, naming `path`, if all do.
void inspect_files(InputFiles& inputs, const std::string& path,
                   const std::function<bool(FileSet& files, const Split& split)>& inspect_file);

/// Returns one reader per request, or none if the file lacks the datasets' groups. Throws unless
/// the columns have the same number of rows.
std::vector<std::unique_ptr<ColumnReader>> open_column_readers(
    FileSet& files, const Split& split, const std::vector<detail::ColumnRequest>& requests,
    Hdf5Values mode);

/// An `inspect_file` for columns that are read side by side.
bool inspect_columns(FileSet& files, const Split& split,
                     const std::vector<detail::ColumnRequest>& requests, Hdf5Values mode);

/// The range of a file's `count` rows or tiles that a split covers.
RowRange get_split_range(const Split& split, std::uint64_t count);

/// Whether the job receives a missing value, as NaN, an empty text or a flag.
bool can_deliver_missing_value(const detail::ColumnRequest& request, Hdf5Values mode);

/// `position` is as in "row 3".
[[noreturn]] void throw_missing_value(const std::string& path, const Split& split,
                                      const std::string& position, Hdf5Values mode);

}  // namespace faro::hdf5
