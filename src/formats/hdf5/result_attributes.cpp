#include "formats/hdf5/result_attributes.hpp"

#include <faro/text.hpp>

#include <fmt/format.h>

namespace faro::hdf5 {

void ResultAttributes::add_reserved(const std::string& object_path, const std::string& name,
                                    AttributeValue value) {
  attributes_[object_path][name] = std::move(value);
  reserved_.emplace(object_path, name);
}

void ResultAttributes::add_from_job(const detail::OutputAttribute& attribute) {
  const std::string path = normalize_object_path(attribute.object_path);
  const auto throw_invalid = [&](const std::string& reason) {
    throw Error(
        fmt::format("cannot set the attribute {} of /{}: {}", quote(attribute.name), path, reason));
  };
  constexpr std::size_t max_name_bytes = 1024;
  if (attribute.name.empty() || attribute.name.size() > max_name_bytes ||
      attribute.name.find('\0') != std::string::npos) {
    throw_invalid(fmt::format("a name has 1 to {} bytes, and no NUL byte", max_name_bytes));
  }
  if (reserved_.contains({path, attribute.name})) throw_invalid("Faro writes that attribute");
  for (std::size_t end = 0; (end = path.find('/', end + 1)) != std::string::npos;) {
    if (dataset_paths_.contains(path.substr(0, end)))
      throw_invalid(fmt::format("/{} is a dataset, not a group", path.substr(0, end)));
  }
  const auto [entry, is_new] = attributes_[path].emplace(attribute.name, attribute.value);
  if (!is_new && entry->second != attribute.value) throw_invalid("it is set to different values");
}

void ResultAttributes::write_to(SharedFile& file) const {
  for (const auto& [path, attributes] : attributes_) file.set_attributes(path, attributes);
}

}  // namespace faro::hdf5
