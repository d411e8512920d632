#pragma once

#include <span>

#include "formats/hdf5/source_column.hpp"

namespace faro::hdf5 {

inline constexpr std::string_view unspecified_values_hint =
    "set the reader's `values` to faro::Hdf5Values::decoded, decoded_skip_missing or raw";

/// How a column's stored values represent its real values, according to the attributes of the CF
/// conventions: _FillValue, missing_value, scale_factor, add_offset and _Unsigned.
class CfEncoding {
 public:
  /// Throws if `mode` is unspecified and the attributes change any value.
  CfEncoding(const SourceColumn& column, Hdf5Values mode);

  bool has_missing_values() const;
  bool is_identity() const { return !has_missing_values() && !flips_sign_ && !is_packed(); }

  /// Text, float, double or a 64-bit integer.
  Schema get_decoded_type() const;

  /// Converts numbers in place, from the 64-bit form of the stored type to that of the decoded
  /// type. Sets one flag in `is_missing` for each; a missing number becomes 0.
  void decode_numbers(char* numbers, std::span<std::uint8_t> is_missing) const;
  /// Sets one flag in `is_missing` for each text; a missing text becomes empty.
  void decode_texts(std::string_view* texts, std::span<std::uint8_t> is_missing) const;

 private:
  /// Each returns the names of the attributes that change a value, as a list for a message.
  std::string read_packing(hid_t dataset, const std::string& action);
  std::string read_missing_values(hid_t dataset, const char* name, const std::string& action);

  void read_default_fill_value(hid_t dataset, const std::string& action);
  void add_missing_number(long double number);

  bool is_packed() const { return scale_factor_ != 1 || add_offset_ != 0; }
  Kind get_unpacked_kind() const;
  std::uint64_t flip_sign(std::uint64_t bits) const;
  template <class Number>
  void decode_as(char* numbers, std::span<std::uint8_t> is_missing) const;

  Schema stored_type_;
  std::size_t stored_width_;
  bool is_character_array_;
  bool flips_sign_ = false;
  double scale_factor_ = 1;
  double add_offset_ = 0;
  bool unpacks_to_float_ = false;
  bool is_nan_missing_ = false;
  std::vector<std::uint64_t> missing_bit_patterns_;  // After `flip_sign`.
  std::vector<std::string> missing_texts_;
};

}  // namespace faro::hdf5
