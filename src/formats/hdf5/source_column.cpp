#include "formats/hdf5/source_column.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "formats/hdf5/attribute.hpp"
#include "util/strings.hpp"

namespace faro::hdf5 {
namespace {

/// The chunk cache must hold all chunks that a row intersects, or each slice would decompress them
/// again.
std::size_t compute_cache_size(const SourceColumn& column, AccessOrder order) {
  constexpr std::size_t min_cache_size = 1 << 20;
  const Shape chunk = get_chunk_shape(column.dataset);
  if (chunk.empty()) return min_cache_size;
  std::size_t size = count_elements(chunk) *
                     H5Tget_size(Handle(H5Dget_type(column.dataset), "read " + column.description));
  for (std::size_t axis = 1; axis < chunk.size() && order == AccessOrder::by_row; ++axis)
    size *= (column.row_part.size[axis - 1] + chunk[axis] - 1) / chunk[axis];
  return min_cache_size + size;
}

/// Reads only the selected element of each row, unless whole rows are as cheap. HDF5 copies those
/// much faster than strided elements.
void narrow_row_part(SourceColumn& column, std::size_t element_index) {
  constexpr std::size_t max_whole_row_bytes = 256;
  const Handle file_type(H5Dget_type(column.dataset), "read " + column.description);
  const Shape chunk = get_chunk_shape(column.dataset);
  Shape& size = column.row_part.size;
  const bool is_row_in_one_chunk =
      chunk.empty() || std::equal(size.begin(), size.end(), chunk.begin() + 1, std::less_equal());
  if (is_row_in_one_chunk && count_elements(size) * H5Tget_size(file_type) <= max_whole_row_bytes)
    return;
  column.elements_per_row = count_elements(column.array_shape);
  column.row_part = {unravel_index(element_index / column.elements_per_row, size),
                     Shape(size.size(), 1)};
  column.element_index = element_index % column.elements_per_row;
}

/// Resolves the path components after the dataset's name: compound members, then an element index.
void resolve_element(SourceColumn& column, std::span<const std::string> components) {
  const std::string action = "read " + column.description;
  const std::vector<hsize_t> extent = get_extent(column.dataset);
  if (extent.empty()) throw Error(column.description + " is a scalar, not a column");
  column.row_count = extent.front();
  column.row_part = {Shape(extent.size() - 1), Shape(extent.begin() + 1, extent.end())};
  column.elements_per_row = count_elements(column.row_part.size);

  Handle& type = column.element_type;
  type = Handle(H5Dget_type(column.dataset), action);
  while (!components.empty() && H5Tget_class(type) == H5T_COMPOUND) {
    const std::string& name = column.members.emplace_back(components.front());
    const int member_index = H5Tget_member_index(type, name.c_str());
    if (member_index < 0)
      throw Error(column.description + ": the compound type has no member " + name);
    type = Handle(H5Tget_member_type(type, static_cast<unsigned>(member_index)), action);
    components = components.subspan(1);
  }
  if (H5Tget_class(type) == H5T_ARRAY) {
    column.array_shape.resize(
        static_cast<std::size_t>(check_call(H5Tget_array_ndims(type), action)));
    check_call(H5Tget_array_dims2(type, column.array_shape.data()), action);
    for (const hsize_t size : column.array_shape) column.elements_per_row *= size;
    type = Handle(H5Tget_super(type), action);
  }
  if (components.empty()) {
    const bool is_character = H5Tget_class(type) == H5T_STRING && H5Tget_size(type) == 1;
    if (is_character && extent.size() + column.array_shape.size() == 2)
      column.character_count = column.elements_per_row;
    return;
  }
  column.element_index = try_parse<std::size_t>(components.front());
  if (components.size() > 1 ||
      column.element_index.value_or(column.elements_per_row) >= column.elements_per_row) {
    throw Error(
        fmt::format("{}: the dataset has no such member, and its columns are numbered 0 to {}",
                    column.description, column.elements_per_row - 1));
  }
  narrow_row_part(column, *column.element_index);
}

}  // namespace

bool is_netcdf_dimension(hid_t dataset, const std::string& action) {
  const std::vector<std::string> names = Attribute(dataset, "NAME", action).read_strings();
  return std::any_of(names.begin(), names.end(), [](const std::string& name) {
    return name.starts_with("This is a netCDF dimension but not a netCDF variable");
  });
}

Handle SourceColumn::make_memory_type(hid_t memory_element_type) const {
  const std::string action = "read " + description;
  Handle type(array_shape.empty()
                  ? H5Tcopy(memory_element_type)
                  : H5Tarray_create2(memory_element_type, static_cast<unsigned>(array_shape.size()),
                                     array_shape.data()),
              action);
  for (auto member = members.rbegin(); member != members.rend(); ++member) {
    Handle compound(H5Tcreate(H5T_COMPOUND, H5Tget_size(type)), action);
    check_call(H5Tinsert(compound, member->c_str(), 0, type), action);
    type = std::move(compound);
  }
  return type;
}

Hyperslab SourceColumn::select_rows(std::uint64_t first_row, std::size_t count) const {
  Hyperslab rows = row_part;
  rows.start.insert(rows.start.begin(), first_row);
  rows.size.insert(rows.size.begin(), count);
  return rows;
}

SourceColumn open_source_column(FileSet& files, const ColumnLocation& location, AccessOrder order) {
  const std::string action = "read " + location.description;
  SourceColumn column{location.description,
                      files.open_object(files.get_file(), location.object_path, action)};
  if (is_netcdf_dimension(column.dataset, action))
    throw Error(column.description + " is a NetCDF dimension that has no values");
  resolve_element(column, location.components);

  const Handle access_properties(H5Pcreate(H5P_DATASET_ACCESS), action);
  constexpr std::size_t hash_slot_count = 1009;  // HDF5 recommends a prime.
  check_call(H5Pset_chunk_cache(access_properties, hash_slot_count,
                                compute_cache_size(column, order), 1.0),
             action);
  column.dataset = Handle();  // Only the first open handle of a dataset sets its cache size.
  column.dataset = {H5Dopen2(files.get_file(), location.object_path.c_str(), access_properties),
                    action};
  return column;
}

std::optional<ColumnLocation> locate_column(FileSet& files, const std::string& path) {
  std::vector<std::string_view> components = split_at(path, '/');
  std::erase(components, "");
  const std::string description = fmt::format("{} in {}", path, files.get_path());
  const std::string action = "read " + description;

  std::string object_path;
  for (std::size_t i = 0; i < components.size(); ++i) {
    object_path.append("/").append(components[i]);
    if (!path_exists(files.get_file(), object_path, action)) {
      if (i + 1 < components.size()) return std::nullopt;
      throw Error(fmt::format("{} has no dataset {}", files.get_path(), path));
    }
    const H5I_type_t object_type =
        H5Iget_type(files.open_object(files.get_file(), object_path, action));
    if (object_type == H5I_DATASET) {
      const auto remaining = std::span(components).subspan(i + 1);
      return ColumnLocation{description, object_path, false, {remaining.begin(), remaining.end()}};
    }
  }
  return ColumnLocation{description, object_path, true};
}

}  // namespace faro::hdf5
