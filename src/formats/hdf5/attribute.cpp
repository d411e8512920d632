#include "formats/hdf5/attribute.hpp"

#include <faro/text.hpp>

#include <fmt/format.h>

namespace faro::hdf5 {

Attribute::Attribute(hid_t object, const char* name, std::string action)
    : name_(name), action_(std::move(action)) {
  if (check_call(H5Aexists(object, name), action_) == 0) return;
  handle_ = Handle(H5Aopen(object, name, H5P_DEFAULT), action_);
  type_ = Handle(H5Aget_type(handle_), action_);
  const Handle space(H5Aget_space(handle_), action_);
  value_count_ = static_cast<std::size_t>(check_call(H5Sget_simple_extent_npoints(space), action_));
}

bool Attribute::is_float32() const {
  return exists() && H5Tget_class(type_) == H5T_FLOAT && H5Tget_size(type_) == sizeof(float);
}

std::vector<std::string> Attribute::read_strings() const {
  std::vector<std::string> strings;
  if (value_count_ == 0 || H5Tget_class(type_) != H5T_STRING) return strings;
  if (H5Tis_variable_str(type_) > 0) {
    std::vector<char*> pointers(value_count_);
    check_call(H5Aread(handle_, type_, pointers.data()), action_);
    for (char* pointer : pointers) {
      strings.emplace_back(pointer == nullptr ? "" : pointer);
      H5free_memory(pointer);
    }
    return strings;
  }
  const std::size_t width = H5Tget_size(type_);
  std::string bytes(value_count_ * width, '\0');
  check_call(H5Aread(handle_, type_, bytes.data()), action_);
  for (std::size_t offset = 0; offset < bytes.size(); offset += width)
    strings.emplace_back(trim_padding({bytes.data() + offset, width}, H5Tget_strpad(type_)));
  return strings;
}

std::vector<long double> Attribute::read_numbers() const {
  std::vector<long double> numbers;
  if (value_count_ == 0) return numbers;
  if (H5Tget_class(type_) == H5T_STRING) {
    for (const std::string& text : read_strings()) {
      if (const auto number = try_parse<double>(trim(text))) numbers.push_back(*number);
    }
    return numbers;
  }
  numbers.resize(value_count_);
  check_call(H5Aread(handle_, H5T_NATIVE_LDOUBLE, numbers.data()),
             fmt::format("{}: its attribute {} is not numeric", action_, name_));
  return numbers;
}

std::string Attribute::read_string() const {
  std::vector<std::string> strings = read_strings();
  if (strings.size() != 1)
    throw Error(fmt::format("cannot {}: the attribute {} must be one string", action_, name_));
  return std::move(strings.front());
}

long double Attribute::read_number() const {
  const std::vector<long double> numbers = read_numbers();
  if (numbers.size() != 1)
    throw Error(fmt::format("cannot {}: the attribute {} must be one number", action_, name_));
  return numbers.front();
}

}  // namespace faro::hdf5
