#pragma once

#include "formats/hdf5/hdf5_handle.hpp"

namespace faro::hdf5 {

/// An attribute of an HDF5 object. One that does not exist has no values.
class Attribute {
 public:
  Attribute(hid_t object, const char* name, std::string action);

  bool exists() const { return handle_ >= 0; }
  hid_t get_type() const { return type_; }
  std::size_t get_value_count() const { return value_count_; }
  bool is_float32() const;

  /// The values, if they are strings, without their padding.
  std::vector<std::string> read_strings() const;
  /// The values that are numbers or strings of numbers. A long double holds any 64-bit integer.
  std::vector<long double> read_numbers() const;

  /// Each throws unless the attribute has exactly one value of that kind.
  std::string read_string() const;
  long double read_number() const;

 private:
  std::string name_;
  std::string action_;
  Handle handle_;
  Handle type_;
  std::size_t value_count_ = 0;
};

}  // namespace faro::hdf5
