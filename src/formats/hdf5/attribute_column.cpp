#include "formats/hdf5/attribute_column.hpp"

#include <faro/text.hpp>

#include <fmt/format.h>

#include <cfloat>
#include <cmath>

#include "formats/hdf5/attribute.hpp"

namespace faro::hdf5 {
namespace {

struct SelectedAttribute {
  std::string description;
  Attribute attribute;
  std::optional<std::size_t> element_index;
};

SelectedAttribute open_attribute(FileSet& files, const std::string& path) {
  const std::string description = fmt::format("{} in {}", path, files.get_path());
  const std::string action = "read " + description;
  const std::size_t separator = path.rfind('@');
  if (separator == std::string::npos)
    throw Error(quote(path) + " is not the path of an attribute, such as Header@BoxSize");
  const std::string object_path = '/' + path.substr(0, separator);
  const Handle object = files.open_object(files.get_file(), object_path, action);
  std::string name = path.substr(separator + 1);
  std::optional<std::size_t> element_index;
  const std::size_t slash = name.rfind('/');
  if (slash != std::string::npos && !Attribute(object, name.c_str(), action).exists()) {
    element_index = try_parse<std::size_t>(name.substr(slash + 1));
    if (element_index) name.resize(slash);
  }
  Attribute attribute(object, name.c_str(), action);
  if (!attribute.exists())
    throw Error(fmt::format("{} in {} has no attribute {}", object_path, files.get_path(), name));
  if (element_index && *element_index >= attribute.get_value_count()) {
    throw Error(fmt::format("{}: the attribute has only {} values", description,
                            attribute.get_value_count()));
  }
  return {description, std::move(attribute), element_index};
}

/// Returns false if `type` cannot represent `number`. Rounding to a floating-point type is allowed.
bool append_number(std::string& bytes, long double number, const Schema& type) {
  const auto append = [&](auto converted) {
    bytes.append(reinterpret_cast<const char*>(&converted), type.width);
    return true;
  };
  if (type.kind == Kind::floating_point) {
    const long double max = type.width == sizeof(float) ? FLT_MAX : DBL_MAX;
    if (std::isfinite(number) && std::abs(number) > max) return false;
    return type.width == sizeof(float) ? append(static_cast<float>(number))
                                       : append(static_cast<double>(number));
  }
  const long double range = std::ldexp(1.0L, static_cast<int>(8 * type.width));
  const long double min = type.kind == Kind::unsigned_integer ? 0 : -range / 2;
  if (number != std::trunc(number) || number < min || number >= min + range) return false;
  return number < 0 ? append(static_cast<std::int64_t>(number))
                    : append(static_cast<std::uint64_t>(number));
}

class AttributeReader final : public ColumnReader {
 public:
  AttributeReader(std::string_view bytes, std::size_t width) : width_(width) {
    bytes_.append(bytes);
  }

  std::optional<std::uint64_t> get_row_count() const override { return std::nullopt; }
  void add_storage_to(FileSet& /*files*/, RowRange /*rows*/) const override {}
  std::size_t get_bytes_per_row() const override {
    return width_ == 0 ? sizeof(std::string_view) : 0;
  }

  detail::ColumnSlice read_slice(std::uint64_t /*first_row*/, std::size_t row_count) override {
    if (width_ != 0) return {.data = bytes_.data(), .stride = 0, .count = bytes_.size() / width_};
    texts_.resize(row_count, bytes_.view());
    return {.texts = texts_.data()};
  }

 private:
  std::size_t width_;  // 0 for a text.
  Buffer bytes_;
  std::vector<std::string_view> texts_;
};

}  // namespace

bool is_attribute_path(FileSet& files, const std::string& path) {
  const std::size_t separator = path.rfind('@');
  return separator != std::string::npos &&
         !path_exists(files.get_file(), path.substr(0, path.find('/', separator)),
                      fmt::format("read {} in {}", path, files.get_path()));
}

Schema get_attribute_type(FileSet& files, const std::string& path) {
  const SelectedAttribute selected = open_attribute(files, path);
  return get_value_type(selected.attribute.get_type(), selected.description);
}

std::string read_attribute_bytes(FileSet& files, const detail::ColumnRequest& request) {
  const auto [description, attribute, element_index] = open_attribute(files, request.path);
  check_value_type(get_value_type(attribute.get_type(), description), request.type, description);
  if (!request.is_whole_row && !element_index && attribute.get_value_count() != 1) {
    throw Error(fmt::format("{} has {} values; specify one, as in {}/0", description,
                            attribute.get_value_count(), request.path));
  }
  if (request.type.kind == Kind::text)
    return attribute.read_strings().at(element_index.value_or(0));
  std::vector<long double> numbers = attribute.read_numbers();
  if (element_index) numbers = {numbers.at(*element_index)};
  std::string bytes;
  for (const long double number : numbers) {
    if (!append_number(bytes, number, request.type)) {
      throw Error(fmt::format("{} holds {}, which cannot be represented as {}", description, number,
                              describe_type(request.type)));
    }
  }
  return bytes;
}

std::unique_ptr<ColumnReader> open_attribute_reader(FileSet& files,
                                                    const detail::ColumnRequest& request) {
  return std::make_unique<AttributeReader>(read_attribute_bytes(files, request),
                                           request.type.width);
}

}  // namespace faro::hdf5
