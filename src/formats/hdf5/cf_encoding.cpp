#include "formats/hdf5/cf_encoding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "formats/hdf5/attribute.hpp"
#include "util/strings.hpp"

namespace faro::hdf5 {
namespace {

/// What NetCDF stores for a missing value if the variable has no _FillValue. Bytes have none.
std::optional<long double> get_netcdf_fill_value(Kind kind, std::size_t width) {
  if (kind == Kind::floating_point) return 0x1.ep122L;
  if (width < 2 || width > 8) return std::nullopt;
  const long double range = std::ldexp(1.0L, static_cast<int>(8 * width));
  const long double margin = width == 8 ? 2 : 1;
  return kind == Kind::unsigned_integer ? range - margin : margin - range / 2;
}

}  // namespace

CfEncoding::CfEncoding(const SourceColumn& column, Hdf5Values mode)
    : stored_type_(column.get_stored_type()),
      stored_width_(H5Tget_size(column.element_type)),
      is_character_array_(column.character_count != 0) {
  if (mode == Hdf5Values::raw) return;
  const std::string action = "decode " + column.description;
  std::string names = stored_type_.kind == Kind::text ? "" : read_packing(column.dataset, action);
  for (const char* name : {"_FillValue", "missing_value"})
    names += read_missing_values(column.dataset, name, action);

  if (!names.empty() && mode == Hdf5Values::unspecified) {
    throw Error(fmt::format("{} is encoded with the attributes{}; {}", column.description, names,
                            unspecified_values_hint));
  }
  if (!names.empty() && !column.members.empty()) {
    throw Error(fmt::format(
        "cannot {}: the attributes{} do not identify a member of the compound type; read the raw "
        "values instead",
        action, names));
  }
  if (mode == Hdf5Values::unspecified) {  // Only NaN or the empty text, which decode to themselves.
    is_nan_missing_ = false;
    missing_texts_.clear();
  }
  const H5T_class_t type_class = H5Tget_class(Handle(H5Dget_type(column.dataset), action));
  if (type_class == H5T_INTEGER || type_class == H5T_FLOAT)
    read_default_fill_value(column.dataset, action);
}

std::string CfEncoding::read_packing(hid_t dataset, const std::string& action) {
  const Attribute is_unsigned(dataset, "_Unsigned", action);
  if (is_unsigned.exists() && stored_type_.kind != Kind::floating_point && stored_width_ <= 8) {
    flips_sign_ = to_lower(is_unsigned.read_string()) ==
                  (stored_type_.kind == Kind::signed_integer ? "true" : "false");
  }
  const Attribute scale(dataset, "scale_factor", action);
  const Attribute offset(dataset, "add_offset", action);
  if (scale.exists()) scale_factor_ = static_cast<double>(scale.read_number());
  if (offset.exists()) add_offset_ = static_cast<double>(offset.read_number());
  // The attributes' type is the unpacked type, unless a float cannot hold every stored value.
  unpacks_to_float_ = scale.is_float32() && (offset.is_float32() || !offset.exists()) &&
                      stored_width_ <= (stored_type_.kind == Kind::floating_point ? 4 : 2);
  return fmt::format("{}{}{}", flips_sign_ ? " _Unsigned" : "",
                     scale_factor_ != 1 ? " scale_factor" : "",
                     add_offset_ != 0 ? " add_offset" : "");
}

std::string CfEncoding::read_missing_values(hid_t dataset, const char* name,
                                            const std::string& action) {
  const Attribute attribute(dataset, name, action);
  bool changes_values = false;
  if (stored_type_.kind == Kind::text) {
    for (const std::string& text : attribute.read_strings())
      changes_values |= !missing_texts_.emplace_back(text).empty();
  } else {
    for (const long double number : attribute.read_numbers()) {
      is_nan_missing_ = stored_type_.kind == Kind::floating_point;
      if (std::isnan(number)) continue;
      changes_values = true;
      add_missing_number(number);
      // A float attribute such as 1e20 also stands for the double with the same decimal form.
      if (attribute.is_float32() && std::isfinite(number))
        add_missing_number(parse<double>(fmt::to_string(static_cast<float>(number))));
    }
  }
  return changes_values ? fmt::format(" {}", name) : "";
}

void CfEncoding::read_default_fill_value(hid_t dataset, const std::string& action) {
  if (flips_sign_ || Attribute(dataset, "_FillValue", action).exists()) return;
  const Handle creation_properties(H5Dget_create_plist(dataset), action);
  H5D_fill_value_t status{};
  check_call(H5Pfill_value_defined(creation_properties, &status), action);
  if (status != H5D_FILL_VALUE_USER_DEFINED) return;
  long double fill_value = 0;
  check_call(H5Pget_fill_value(creation_properties, H5T_NATIVE_LDOUBLE, &fill_value), action);
  if (fill_value == get_netcdf_fill_value(stored_type_.kind, stored_width_))
    add_missing_number(fill_value);
}

void CfEncoding::add_missing_number(long double number) {
  if (stored_type_.kind == Kind::floating_point) {
    const double rounded =
        stored_width_ == sizeof(float) ? static_cast<float>(number) : static_cast<double>(number);
    missing_bit_patterns_.push_back(std::bit_cast<std::uint64_t>(rounded + 0.0));
    return;
  }
  // With _Unsigned, writers give the number in either signedness.
  const long double range = std::ldexp(1.0L, static_cast<int>(8 * std::min(stored_width_, 8UL)));
  if (number != std::trunc(number) || number < -range / 2 || number >= range) return;
  const auto bits = number < 0 ? static_cast<std::uint64_t>(static_cast<std::int64_t>(number))
                               : static_cast<std::uint64_t>(number);
  missing_bit_patterns_.push_back(flips_sign_ ? flip_sign(bits) : bits);
}

bool CfEncoding::has_missing_values() const {
  return is_nan_missing_ || !missing_bit_patterns_.empty() || !missing_texts_.empty();
}

Kind CfEncoding::get_unpacked_kind() const {
  if (!flips_sign_) return stored_type_.kind;
  return stored_type_.kind == Kind::signed_integer ? Kind::unsigned_integer : Kind::signed_integer;
}

Schema CfEncoding::get_decoded_type() const {
  if (is_packed())
    return {Kind::floating_point, unpacks_to_float_ ? sizeof(float) : sizeof(double)};
  return {get_unpacked_kind(), stored_type_.width};
}

std::uint64_t CfEncoding::flip_sign(std::uint64_t bits) const {
  const std::size_t shift = 64 - 8 * stored_width_;
  if (stored_type_.kind == Kind::signed_integer) return bits << shift >> shift;
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(bits << shift) >> shift);
}

template <class Number>
void CfEncoding::decode_as(char* numbers, std::span<std::uint8_t> is_missing) const {
  for (std::uint8_t& flag : is_missing) {
    const auto bits = load<std::uint64_t>(numbers);
    const auto number = std::bit_cast<Number>(flips_sign_ ? flip_sign(bits) : bits);
    // Adding zero turns -0.0 into 0.0.
    flag = (is_nan_missing_ && std::isnan(number)) ||
           std::count(missing_bit_patterns_.begin(), missing_bit_patterns_.end(),
                      std::bit_cast<std::uint64_t>(number + Number{0})) != 0;
    if (flag != 0) {
      store(numbers, Number{0});
    } else if (!is_packed()) {
      store(numbers, number);
    } else if (unpacks_to_float_) {
      const float scaled = static_cast<float>(number) * static_cast<float>(scale_factor_);
      store(numbers, double{scaled + static_cast<float>(add_offset_)});
    } else {
      const double scaled = static_cast<double>(number) * scale_factor_;
      store(numbers, scaled + add_offset_);
    }
    numbers += sizeof(Number);
  }
}

void CfEncoding::decode_numbers(char* numbers, std::span<std::uint8_t> is_missing) const {
  switch (get_unpacked_kind()) {
    case Kind::floating_point: return decode_as<double>(numbers, is_missing);
    case Kind::signed_integer: return decode_as<std::int64_t>(numbers, is_missing);
    default: return decode_as<std::uint64_t>(numbers, is_missing);
  }
}

void CfEncoding::decode_texts(std::string_view* texts, std::span<std::uint8_t> is_missing) const {
  for (std::uint8_t& flag : is_missing) {
    std::string_view& text = *texts++;
    flag = 0;
    for (const std::string& missing_text : missing_texts_) {
      // In a character array, the fill character also pads the shorter texts.
      const bool is_padding = is_character_array_ && missing_text.size() == 1;
      if (is_padding) text = text.substr(0, text.find_last_not_of(missing_text) + 1);
      if (is_padding ? text.empty() : text == missing_text) flag = 1;
    }
    if (flag != 0) text = "";
  }
}

}  // namespace faro::hdf5
