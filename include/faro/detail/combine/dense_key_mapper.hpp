#pragma once

#include <faro/detail/types/conversion.hpp>
#include <faro/detail/types/fields.hpp>

#include <algorithm>
#include <array>
#include <bit>

namespace faro::detail {

/// The number of integer fields in a key, or 0 if it has a field of another type.
template <class Key>
inline constexpr std::size_t key_dimension_count = std::integral<Key> ? 1 : 0;
template <template <class...> class Fields, std::integral... Field>
requires Tuple<Fields<Field...>>
inline constexpr std::size_t key_dimension_count<Fields<Field...>> = sizeof...(Field);

/// Maps keys to consecutive cell indices, in key order, by concatenating the bits of their fields.
/// It covers the keys in which field i is in [0, 2^bit_widths_[i]).
template <class Key>
class DenseKeyMapper {
 public:
  /// A key's fields. A negative field converts to a value that no allocatable array covers.
  using Point = std::array<std::uint64_t, key_dimension_count<Key>>;

  template <class SourceType>
  static Point make_point(const SourceType& key) {
    Point point{};
    std::size_t i = 0;
    for_each_number(key, [&]<class Info>(Info, auto number) {
      point[i++] = static_cast<std::uint64_t>(+convert_number<typename Info::Type>(number));
    });
    return point;
  }

  DenseKeyMapper widen_to_include(const Point& point) const {
    DenseKeyMapper widened;
    for (std::size_t i = 0; i < point.size(); ++i) {
      const auto bit_width = static_cast<unsigned>(std::bit_width(point[i] | max_values_[i]));
      widened.bit_widths_[i] = std::min(bit_width, max_bit_width);
      widened.max_values_[i] = (std::uint64_t{1} << widened.bit_widths_[i]) - 1;
    }
    return widened;
  }

  /// The number of cells. It saturates at 2^63.
  std::size_t size() const {
    unsigned bit_width = 0;
    for (const unsigned field_bit_width : bit_widths_) bit_width += field_bit_width;
    return std::size_t{1} << std::min(bit_width, max_bit_width);
  }

  bool contains(const Point& point) const {
    bool is_inside = true;
    for (std::size_t i = 0; i < point.size(); ++i) is_inside &= point[i] <= max_values_[i];
    return is_inside;
  }

  std::size_t get_cell_index(const Point& point) const {
    std::size_t cell = 0;
    for (std::size_t i = 0; i < point.size(); ++i) cell = cell << bit_widths_[i] | point[i];
    return cell;
  }

  Key make_key(std::size_t cell) const {
    Point point{};
    for (std::size_t i = point.size(); i-- > 0; cell >>= bit_widths_[i])
      point[i] = cell & max_values_[i];
    Key key{};
    std::size_t i = 0;
    for_each_number(key, [&]<class T>(auto, T& number) { number = static_cast<T>(point[i++]); });
    return key;
  }

 private:
  static constexpr unsigned max_bit_width = 63;

  template <class SourceType>
  static void for_each_number(SourceType& key, auto visit) {
    if constexpr (Tuple<Key>) {
      for_each_field<Key>(key, visit);
    } else {
      visit(FieldInfo<Key>{}, key);
    }
  }

  std::array<unsigned, key_dimension_count<Key>> bit_widths_{};
  Point max_values_{};
};

}  // namespace faro::detail
