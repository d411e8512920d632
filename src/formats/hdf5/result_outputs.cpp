#include "formats/hdf5/result_outputs.hpp"

#include "formats/hdf5/attribute.hpp"
#include "formats/hdf5/layout.hpp"

namespace faro::hdf5 {

std::optional<int> read_format_version(hid_t file, const std::string& path) {
  const Attribute version(file, "faro_format_version", "read " + path);
  if (!version.exists()) return std::nullopt;
  if (version.read_number() > format_version)
    throw Error(path + " was written by a later version of Faro");
  return version.read_number() == format_version ? format_version : 1;
}

bool is_output(hid_t parent, const char* path) {
  const auto exists = [&](const char* attribute) {
    return H5Aexists_by_name(parent, path, attribute, H5P_DEFAULT) > 0;
  };
  return exists("type") && exists("rows") && exists("name");
}

std::map<std::string, std::string> find_outputs(hid_t file, const std::string& action) {
  std::vector<std::string> paths;
  const auto collect_output = [](hid_t root, const char* path, const auto* /*link*/,
                                 void* output_paths) -> herr_t {
    if (is_output(root, path)) static_cast<decltype(paths)*>(output_paths)->emplace_back(path);
    return 0;
  };
  check_call(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_NATIVE, collect_output, &paths), action);
  std::map<std::string, std::string> outputs;
  for (const std::string& path : paths) {
    const Handle object(H5Oopen(file, path.c_str(), H5P_DEFAULT), action);
    outputs[Attribute(object, "name", action).read_string()] = path;
  }
  return outputs;
}

}  // namespace faro::hdf5
