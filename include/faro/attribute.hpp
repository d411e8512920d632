#pragma once

#include <faro/detail/types/schema.hpp>

namespace faro {

/// The value of an HDF5 attribute: a number, a text, or a container of numbers.
struct AttributeValue {
  detail::Schema::Kind kind = detail::Schema::Kind::text;
  std::size_t width = 0;  ///< The size of a number, in bytes.
  bool is_array = false;
  std::string bytes;

  AttributeValue() = default;

  template <class T>
  AttributeValue(const T& value) {
    if constexpr (std::convertible_to<const T&, std::string_view>) {
      bytes = std::string_view(value);
    } else if constexpr (detail::Range<T>) {
      is_array = true;
      set_number_type<typename T::value_type>();
      for (const typename T::value_type number : value) append_number(number);
    } else {
      set_number_type<T>();
      append_number(value);
    }
  }

  bool operator==(const AttributeValue&) const = default;
  void serialize(auto& ar, unsigned /*version*/) { ar& kind& width& is_array& bytes; }

 private:
  template <class T>
  void set_number_type() {
    static_assert(detail::Number<T>,
                  "faro: an attribute is a number, a text, or a container of numbers");
    kind = detail::make_schema<T>().kind;
    width = sizeof(T);
  }

  void append_number(auto number) {
    bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
  }
};

namespace detail {

struct OutputAttribute {
  std::string object_path;  ///< Of a group or dataset in result.h5.
  std::string name;
  AttributeValue value;

  bool operator==(const OutputAttribute&) const = default;
  void serialize(auto& ar, unsigned /*version*/) { ar& object_path& name& value; }
};

}  // namespace detail
}  // namespace faro
