// Error checking and resource ownership for the HDF5 C API.
#pragma once

#include <hdf5.h>

#include "formats/hdf5/tiling.hpp"
#include "types/rows.hpp"

namespace faro::hdf5 {

/// Throws "cannot ACTION: " and the innermost cause on HDF5's error stack.
[[noreturn]] void throw_hdf5_error(std::string_view action);

template <class Result>
Result check_call(Result result, std::string_view action) {
  if (result < 0) throw_hdf5_error(action);
  return result;
}

/// Owns an identifier that can be closed by one rank alone: a property list, a dataspace, a type,
/// or anything in a file that is open for reading.
class Handle {
 public:
  Handle() = default;
  Handle(hid_t id, std::string_view action) : id_(check_call(id, action)) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, -1)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }

 private:
  hid_t id_ = -1;
};

/// Initialises HDF5 and disables its automatic error printing.
void initialize_library();

Handle open_for_reading(const std::string& path);
/// Whether every link in `path` exists.
bool path_exists(hid_t file, const std::string& path, std::string_view action);
bool is_dataset(hid_t file, const std::string& path, std::string_view action);

/// `Kind::boolean` maps to the enum type that h5py uses.
Handle make_number_type(Kind kind, std::size_t width);
Handle make_string_type(std::size_t width);

/// Removes the padding of a fixed-width string.
inline std::string_view trim_padding(std::string_view text, H5T_str_t padding) {
  if (padding == H5T_STR_NULLTERM) return text.substr(0, text.find('\0'));
  return text.substr(0, text.find_last_not_of(padding == H5T_STR_SPACEPAD ? ' ' : '\0') + 1);
}

/// Text, float, double or a 64-bit integer. Throws for other types, naming `description`.
Schema get_value_type(hid_t type, const std::string& description);
/// Throws unless the types are both text or both numbers.
void check_value_type(const Schema& stored, const Schema& requested,
                      const std::string& description);

Shape get_extent(hid_t dataset);
/// Empty unless the dataset is chunked.
Shape get_chunk_shape(hid_t dataset);

/// Removes empty components, so the root group's path is empty. Throws for the component ".".
std::string normalize_object_path(std::string_view path);

/// Calls an HDF5 function whose last two parameters are a buffer for a name, and its size.
std::string read_name(std::string_view action, auto get_name, auto... arguments) {
  const ssize_t size = check_call(get_name(arguments..., nullptr, 0), action);
  std::string name(static_cast<std::size_t>(size), '\0');
  check_call(get_name(arguments..., name.data(), name.size() + 1), action);
  return name;
}

/// The path with which the file that contains `object` was opened.
std::string get_file_path(hid_t object);

/// A dataset's prefix for virtual sources or external files, with ${ORIGIN} expanded.
std::string get_path_prefix(hid_t dataset, ssize_t (*get_prefix)(hid_t, char*, std::size_t));

/// The file and memory dataspaces for a transfer of a hyperslab of a dataset.
struct Selection {
  Selection(hid_t dataset, const Hyperslab& hyperslab);

  Handle file_space;
  Handle memory_space;
};

}  // namespace faro::hdf5
