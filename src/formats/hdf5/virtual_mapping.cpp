#include "formats/hdf5/virtual_mapping.hpp"

#include <fmt/format.h>

#include <array>
#include <filesystem>

#include "util/strings.hpp"

namespace faro::hdf5 {
namespace {

constexpr std::string_view open_action = "open it";

/// HDF5 stores a percent sign in a source's name as "%%", and expands "%b" to block numbers.
std::string unescape_source_name(const std::string& escaped_name, const std::string& action) {
  std::string name;
  for (std::size_t i = 0; i < escaped_name.size(); ++i) {
    name += escaped_name[i];
    if (escaped_name[i] == '%' && escaped_name[++i] != '%') {
      throw Error(
          fmt::format("cannot {}: its sources are named by the pattern {}, so a missing one cannot "
                      "be detected; read the source files directly",
                      action, escaped_name));
    }
  }
  return name;
}

/// The paths at which HDF5 looks for a source file, in its order.
std::vector<std::filesystem::path> list_search_paths(std::filesystem::path name,
                                                     hid_t virtual_dataset) {
  std::vector<std::filesystem::path> paths;
  if (name.is_absolute()) paths.push_back(std::exchange(name, name.filename()));
  const char* const prefixes = std::getenv("HDF5_VDS_PREFIX");
  for (const std::string_view prefix : split_at(prefixes == nullptr ? "" : prefixes, ':')) {
    if (!prefix.empty()) paths.push_back(prefix / name);
  }
  const std::string expanded_prefix = get_path_prefix(virtual_dataset, H5Pget_virtual_prefix);
  if (!expanded_prefix.empty()) paths.push_back(expanded_prefix / name);
  const std::filesystem::path virtual_file = get_file_path(virtual_dataset);
  paths.push_back(virtual_file.parent_path() / name);
  paths.push_back(name);
  paths.push_back(std::filesystem::weakly_canonical(virtual_file).parent_path() / name);
  return paths;
}

struct SelectionBounds {
  explicit SelectionBounds(hid_t space) {
    check_call(H5Sget_select_bounds(space, first.data(), last.data()), "get a selection's bounds");
  }

  std::array<hsize_t, H5S_MAX_RANK> first{};
  std::array<hsize_t, H5S_MAX_RANK> last{};
};

}  // namespace

VirtualMapping::VirtualMapping(hid_t creation_properties, std::size_t index,
                               const std::string& action)
    : file_name_(unescape_source_name(
          read_name(action, H5Pget_virtual_filename, creation_properties, index), action)),
      dataset_name_(unescape_source_name(
          read_name(action, H5Pget_virtual_dsetname, creation_properties, index), action)),
      virtual_space_(H5Pget_virtual_vspace(creation_properties, index), action) {
  // HDF5 cannot return the source selection of an empty mapping.
  if (H5Sget_select_npoints(virtual_space_) > 0)
    source_space_ = Handle(H5Pget_virtual_srcspace(creation_properties, index), action);
}

bool VirtualMapping::may_overlap(RowRange rows) const {
  // An unlimited selection has no point count, and its source determines the dataset's extent.
  if (H5Sget_select_npoints(virtual_space_) <= 0) return true;
  const SelectionBounds bounds(virtual_space_);
  return bounds.first[0] < rows.end && bounds.last[0] >= rows.begin;
}

Handle VirtualMapping::open_source_file(hid_t virtual_dataset) const {
  Handle virtual_file(H5Iget_file_id(virtual_dataset), open_action);
  if (file_name_ == ".") return virtual_file;
  const Handle access_properties(H5Fget_access_plist(virtual_file), open_action);
  std::string reason;
  for (const std::filesystem::path& path : list_search_paths(file_name_, virtual_dataset)) {
    try {
      return {H5Fopen(path.c_str(), H5F_ACC_RDONLY, access_properties), "open " + path.string()};
    } catch (const Error& error) {
      if (std::error_code ignored; reason.empty() && std::filesystem::exists(path, ignored))
        reason = error.what();
    }
  }
  throw Error(reason.empty() ? "the file is missing; restore it, or set HDF5_VDS_PREFIX to its "
                               "directory"
                             : reason);
}

void VirtualMapping::check_source_extent(hid_t source_dataset) const {
  if (source_space_ < 0) return;
  bool is_too_small = false;
  if (H5Sget_select_type(source_space_) == H5S_SEL_ALL) {
    const Handle space(H5Dget_space(source_dataset), open_action);
    is_too_small = H5Sget_simple_extent_npoints(space) < H5Sget_select_npoints(virtual_space_);
  } else {
    const std::vector<hsize_t> extent = get_extent(source_dataset);
    const SelectionBounds bounds(source_space_);
    is_too_small = !std::equal(extent.begin(), extent.end(), bounds.last.begin(), std::greater());
  }
  if (is_too_small) throw Error("it is smaller than the selection that is mapped from it");
}

}  // namespace faro::hdf5
