// The columns that an HDF5 group or compound dataset has as a table.
#pragma once

#include <faro/table_schema.hpp>

#include "formats/hdf5/file_set.hpp"

namespace faro::hdf5 {

struct TableColumn {
  ColumnSchema schema;
  std::string path;  ///< As for Hdf5Rows.
};

struct FileTable {
  std::vector<TableColumn> columns;
  /// Whether it is an output of a Faro result. Its attribute `type` then defines the columns, and
  /// their values are not decoded.
  bool is_result = false;
};

/// Returns nothing if the file lacks `group`. An empty `group` stands for the job's own records in
/// a Faro result, and otherwise for the root group.
std::optional<FileTable> find_table(FileSet& files, const std::string& group);

}  // namespace faro::hdf5
