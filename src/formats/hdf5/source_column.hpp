#pragma once

#include <faro/hdf5_rows.hpp>

#include <optional>

#include "formats/hdf5/file_set.hpp"

namespace faro::hdf5 {

/// The object that a column path refers to.
struct ColumnLocation {
  std::string description;  ///< For messages.
  std::string object_path;
  bool is_group = false;
  std::vector<std::string> components{};  ///< Those of the path that follow a dataset's name.
};

/// Returns nothing if the file lacks the group that would contain the column.
std::optional<ColumnLocation> locate_column(FileSet& files, const std::string& path);

/// A dataset, and the part of each of its rows that a column consists of.
struct SourceColumn {
  std::string description;
  Handle dataset;
  std::vector<std::string> members{};  ///< Names of nested compound members, outermost first.
  Handle element_type{};               ///< The type of one number, string or character.
  Shape array_shape{};                 ///< Set if the member is an HDF5 array.
  std::uint64_t row_count = 0;
  Hyperslab row_part{};                        ///< What is read of the dimensions after the first.
  std::size_t elements_per_row = 1;            ///< In `row_part`, including those of an HDF5 array.
  std::optional<std::size_t> element_index{};  ///< Set if the path selects one of those.
  std::size_t character_count = 0;  ///< Nonzero if a row's elements are the characters of a text.

  Schema get_stored_type() const { return get_value_type(element_type, description); }
  /// The memory type that reads only this column, with each element as `memory_element_type`.
  Handle make_memory_type(hid_t memory_element_type) const;
  Hyperslab select_rows(std::uint64_t first_row, std::size_t count) const;
};

enum class AccessOrder { by_row, by_chunk };

/// `order` determines the size of the dataset's chunk cache.
SourceColumn open_source_column(FileSet& files, const ColumnLocation& location,
                                AccessOrder order = AccessOrder::by_row);

/// NetCDF represents a dimension without a variable as an unwritten dataset, which reads as zeros.
bool is_netcdf_dimension(hid_t dataset, const std::string& action);

}  // namespace faro::hdf5
