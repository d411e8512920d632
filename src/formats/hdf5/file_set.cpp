#include "formats/hdf5/file_set.hpp"

#include <faro/text.hpp>

#include <fmt/format.h>
#include <sys/resource.h>

#include <array>
#include <climits>
#include <filesystem>

namespace faro::hdf5 {
namespace {

void check_filters(hid_t creation_properties, const std::string& action) {
  for (int i = 0; i < H5Pget_nfilters(creation_properties); ++i) {
    std::array<char, 64> name{};
    const H5Z_filter_t filter =
        H5Pget_filter2(creation_properties, static_cast<unsigned>(i), nullptr, nullptr, nullptr,
                       name.size(), name.data(), nullptr);
    if (H5Zfilter_avail(filter) <= 0) {
      throw Error(
          fmt::format("cannot {}: it needs the HDF5 filter {}; put its plug-in on HDF5_PLUGIN_PATH",
                      action, quote(name.data())));
    }
  }
}

}  // namespace

// The versions that reject a change of the default properties do not need it.
DefaultLockingOverride::DefaultLockingOverride() {
  initialize_library();
  H5Pget_file_locking(H5P_FILE_ACCESS_DEFAULT, &saved_use_locking_, &saved_ignore_disabled_);
  H5Pset_file_locking(H5P_FILE_ACCESS_DEFAULT, false, true);
}

DefaultLockingOverride::~DefaultLockingOverride() {
  H5Pset_file_locking(H5P_FILE_ACCESS_DEFAULT, saved_use_locking_, saved_ignore_disabled_);
}

FileSet::FileSet(std::string path, Purpose purpose)
    : path_(std::move(path)), purpose_(purpose), file_(open_for_reading(path_)) {}

void FileSet::add_dependency(const std::string& path) {
  if (path != path_) dependencies_.insert(path);
}

Handle FileSet::open_object(hid_t file, const std::string& object_path, const std::string& action) {
  // In a chain of external links, every file but the last is the parent of a link.
  const auto add_parent_file = [](const char* parent_file, const char* /*parent_group*/,
                                  const char* /*target_file*/, const char* /*target_object*/,
                                  unsigned* /*flags*/, hid_t /*access*/, void* self) -> herr_t {
    static_cast<FileSet*>(self)->add_dependency(parent_file);
    return 0;
  };
  const Handle link_properties(H5Pcreate(H5P_LINK_ACCESS), action);
  check_call(H5Pset_elink_cb(link_properties, add_parent_file, this), action);
  Handle object(H5Oopen(file, object_path.c_str(), link_properties), action);
  add_dependency(get_file_path(object));
  return object;
}

void FileSet::add_storage(hid_t dataset, RowRange rows, const std::string& description, int depth) {
  const std::string action = "read " + description;
  const Handle creation_properties(H5Dget_create_plist(dataset), action);
  check_filters(creation_properties, action);
  add_external_storage(dataset, creation_properties, action);
  if (H5Pget_layout(creation_properties) != H5D_VIRTUAL) return;

  constexpr int max_depth = 8;
  if (depth > max_depth) throw Error("the virtual datasets refer to each other in a cycle");
  std::size_t mapping_count = 0;
  check_call(H5Pget_virtual_count(creation_properties, &mapping_count), action);
  for (std::size_t i = 0; i < mapping_count; ++i) {
    const VirtualMapping mapping(creation_properties, i, action);
    try {
      if (mapping.may_overlap(rows)) add_virtual_source(dataset, mapping, depth);
    } catch (const Error& error) {
      throw Error(fmt::format("{} is a virtual dataset whose source {} is unreadable: {}",
                              description, mapping.describe_source(), error.what()));
    }
  }
}

// HDF5 reads zeros beyond the end of an external file.
void FileSet::add_external_storage(hid_t dataset, hid_t creation_properties,
                                   const std::string& action) {
  const int file_count = check_call(H5Pget_external_count(creation_properties), action);
  if (file_count == 0) return;
  const std::filesystem::path prefix = get_path_prefix(dataset, H5Pget_efile_prefix);
  hsize_t remaining_bytes = H5Tget_size(Handle(H5Dget_type(dataset), action));
  for (const hsize_t size : get_extent(dataset)) remaining_bytes *= size;
  for (unsigned i = 0; i < static_cast<unsigned>(file_count) && remaining_bytes > 0; ++i) {
    std::array<char, PATH_MAX + 1> name{};
    off_t offset = 0;
    hsize_t size = 0;
    check_call(H5Pget_external(creation_properties, i, PATH_MAX, name.data(), &offset, &size),
               action);
    size = std::min(size, remaining_bytes);
    remaining_bytes -= size;
    const std::string path = prefix / name.data();
    const std::uint64_t required_size = static_cast<std::uint64_t>(offset) + size;
    std::error_code error;
    const std::uint64_t file_size = std::filesystem::file_size(path, error);
    if (error || file_size < required_size) {
      throw Error(fmt::format(
          "cannot {} from its external file {}: {}", action, path,
          error ? error.message()
                : fmt::format("expected {} bytes, but it has {}", required_size, file_size)));
    }
    add_dependency(path);
  }
}

void FileSet::add_virtual_source(hid_t dataset, const VirtualMapping& mapping, int depth) {
  const Handle file = mapping.open_source_file(dataset);
  const std::string& name = mapping.get_dataset_name();
  const Handle source = open_object(file, name, "open " + name);
  mapping.check_source_extent(source);
  add_storage(source, {}, name, depth + 1);
  if (purpose_ == Purpose::inspect) return;
  keep_open(file);
  keep_open(source);  // It is in another file if `name` is an external link.
}

void FileSet::keep_open(hid_t object) {
  open_sources_.try_emplace(get_file_path(object), H5Iget_file_id(object), "open a source file");
  constexpr std::size_t reserved_descriptors = 64;
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
                      open_sources_.size() + reserved_descriptors > limit.rlim_cur) {
    throw Error("there are more source files than can be open at once; raise `ulimit -n`");
  }
}

void FileSet::check_sources_exist() const {
  for (const auto& [path, file] : open_sources_) {
    if (std::error_code error; !std::filesystem::exists(path, error))
      throw Error(fmt::format("{}, a source of {}, was removed while it was read", path, path_));
  }
}

}  // namespace faro::hdf5
