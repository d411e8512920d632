#include "formats/hdf5/hdf5_handle.hpp"

#include <faro/text.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "formats/hdf5/hdf5_format.hpp"
#include "util/strings.hpp"

namespace faro {
namespace {

struct ErrorHandler {
  H5E_auto2_t function = nullptr;
  void* data = nullptr;
};

std::optional<ErrorHandler> host_error_handler;  // Set while Faro has replaced it.

}  // namespace

void restore_hdf5_error_handler() {
  if (const auto handler = std::exchange(host_error_handler, std::nullopt))
    H5Eset_auto2(H5E_DEFAULT, handler->function, handler->data);
}

}  // namespace faro

namespace faro::hdf5 {

void throw_hdf5_error(std::string_view action) {
  std::string cause;
  const auto copy_innermost_message = [](unsigned depth, const H5E_error2_t* error,
                                         void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, copy_innermost_message, &cause);
  std::replace(cause.begin(), cause.end(), '\n', ' ');
  if (cause.find("lock") != std::string::npos && cause.find("block") == std::string::npos) {
    cause += "; on a file system without locks, set HDF5_USE_FILE_LOCKING=FALSE";
  }
  throw Error(fmt::format("cannot {}: {}", action, cause));
}

void initialize_library() {
  if (ErrorHandler handler; !host_error_handler) {
    // This fails for a handler that was set by H5Eset_auto1, which is then left installed.
    if (H5Eget_auto2(H5E_DEFAULT, &handler.function, &handler.data) < 0) return;
    host_error_handler = handler;
  }
  check_call(H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr), "initialise HDF5");
}

Handle open_for_reading(const std::string& path) {
  initialize_library();
  const std::string action = "read " + path + " as HDF5";
  const Handle access_properties(H5Pcreate(H5P_FILE_ACCESS), action);
  check_call(H5Pset_file_locking(access_properties, false, true),
             action);  // Locks fail or hang on NFS and GPFS.
  // With the default of 64 KiB, a strided read of one column would copy the whole matrix.
  constexpr std::size_t sieve_buffer_size = 2 << 10;
  check_call(H5Pset_sieve_buf_size(access_properties, sieve_buffer_size), action);
  return {H5Fopen(path.c_str(), H5F_ACC_RDONLY, access_properties), action};
}

bool path_exists(hid_t file, const std::string& path, std::string_view action) {
  for (std::size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    if (check_call(H5Lexists(file, path.substr(0, end).c_str(), H5P_DEFAULT), action) == 0)
      return false;
  }
  return true;
}

bool is_dataset(hid_t file, const std::string& path, std::string_view action) {
  return H5Iget_type(Handle(H5Oopen(file, path.c_str(), H5P_DEFAULT), action)) == H5I_DATASET;
}

Handle make_number_type(Kind kind, std::size_t width) {
  constexpr std::string_view action = "make an HDF5 number type";
  if (kind == Kind::floating_point)
    return {H5Tcopy(width == sizeof(float) ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE), action};
  if (kind == Kind::boolean) {
    Handle type(H5Tenum_create(H5T_NATIVE_INT8), action);
    for (const std::int8_t value : {std::int8_t{0}, std::int8_t{1}})
      check_call(H5Tenum_insert(type, value == 0 ? "FALSE" : "TRUE", &value), action);
    return type;
  }
  Handle type(H5Tcopy(kind == Kind::unsigned_integer ? H5T_NATIVE_UINT64 : H5T_NATIVE_INT64),
              action);
  check_call(H5Tset_size(type, width), action);
  check_call(H5Tset_precision(type, 8 * width), action);
  return type;
}

Handle make_string_type(std::size_t width) {
  constexpr std::string_view action = "make an HDF5 string type";
  Handle type(H5Tcopy(H5T_C_S1), action);
  check_call(H5Tset_size(type, std::max<std::size_t>(width, 1)), action);
  check_call(H5Tset_strpad(type, H5T_STR_NULLPAD), action);
  check_call(H5Tset_cset(type, H5T_CSET_UTF8), action);
  return type;
}

std::vector<hsize_t> get_extent(hid_t dataset) {
  constexpr std::string_view action = "get an HDF5 dataset's shape";
  const Handle space(H5Dget_space(dataset), action);
  std::vector<hsize_t> extent(
      static_cast<std::size_t>(check_call(H5Sget_simple_extent_ndims(space), action)));
  check_call(H5Sget_simple_extent_dims(space, extent.data(), nullptr), action);
  return extent;
}

Shape get_chunk_shape(hid_t dataset) {
  constexpr std::string_view action = "get an HDF5 dataset's chunk shape";
  const Handle creation_properties(H5Dget_create_plist(dataset), action);
  if (H5Pget_layout(creation_properties) != H5D_CHUNKED) return {};
  Shape chunk = get_extent(dataset);
  check_call(H5Pget_chunk(creation_properties, static_cast<int>(chunk.size()), chunk.data()),
             action);
  return chunk;
}

Schema get_value_type(hid_t type, const std::string& description) {
  const std::size_t width = H5Tget_size(type);
  switch (H5Tget_class(type)) {
    case H5T_STRING: return {Kind::text};
    case H5T_FLOAT:
      return {Kind::floating_point, width <= sizeof(float) ? sizeof(float) : sizeof(double)};
    case H5T_BITFIELD: return {Kind::unsigned_integer, 8};
    case H5T_ENUM:
      if (width < 8) return {Kind::signed_integer, 8};
      [[fallthrough]];
    case H5T_INTEGER:
      return {H5Tget_sign(type) == H5T_SGN_NONE ? Kind::unsigned_integer : Kind::signed_integer, 8};
    case H5T_COMPOUND:
      throw Error(description + " is a compound; specify one member, as in DATASET/MEMBER");
    default: throw Error(description + " holds neither numbers nor strings");
  }
}

void check_value_type(const Schema& stored, const Schema& requested,
                      const std::string& description) {
  const bool is_text = stored.kind == Kind::text;
  if (is_text ? requested.kind == Kind::text : requested.width != 0) return;
  throw Error(fmt::format("{} holds {}, but the job reads {}", description,
                          is_text ? "text" : "numbers", describe_type(requested)));
}

std::string normalize_object_path(std::string_view path) {
  std::vector<std::string_view> components = split_at(path, '/');
  std::erase(components, "");
  if (std::count(components.begin(), components.end(), ".") > 0 || path.find('\0') != path.npos)
    throw Error(quote(path) + " is not a valid HDF5 path: it has a NUL byte or the component '.'");
  return fmt::format("{}", fmt::join(components, "/"));
}

std::string get_file_path(hid_t object) {
  return read_name("get an HDF5 file's path", H5Fget_name, object);
}

std::string get_path_prefix(hid_t dataset, ssize_t (*get_prefix)(hid_t, char*, std::size_t)) {
  constexpr std::string_view action = "get an HDF5 dataset's path prefix";
  const Handle access_properties(H5Dget_access_plist(dataset), action);
  return read_name(action, get_prefix, hid_t{access_properties});
}

Selection::Selection(hid_t dataset, const Hyperslab& hyperslab) {
  constexpr std::string_view action = "select a part of an HDF5 dataset";
  const auto& [start, shape] = hyperslab;
  file_space = Handle(H5Dget_space(dataset), action);
  memory_space =
      Handle(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr), action);
  if (count_elements(shape) == 0) {
    check_call(H5Sselect_none(file_space), action);
    check_call(H5Sselect_none(memory_space), action);
  } else {
    check_call(H5Sselect_hyperslab(file_space, H5S_SELECT_SET, start.data(), nullptr, shape.data(),
                                   nullptr),
               action);
  }
}

}  // namespace faro::hdf5
