// Dispatch from the run-time type of a column to its C++ type.
#pragma once

#include <faro/record_batch.hpp>

#include "util/check.hpp"

namespace faro {

__extension__ using Uint128 = unsigned __int128;

/// Calls `visit` with a zero of the C++ type that stores the values of a fixed-width type.
decltype(auto) visit_value_type(TypeId id, auto&& visit) {
  switch (id) {
    case TypeId::boolean:
    case TypeId::uint8: return visit(std::uint8_t{});
    case TypeId::uint16: return visit(std::uint16_t{});
    case TypeId::uint32: return visit(std::uint32_t{});
    case TypeId::uint64: return visit(std::uint64_t{});
    case TypeId::int8: return visit(std::int8_t{});
    case TypeId::int16: return visit(std::int16_t{});
    case TypeId::int32:
    case TypeId::date: return visit(std::int32_t{});
    case TypeId::int64:
    case TypeId::timestamp: return visit(std::int64_t{});
    case TypeId::float32: return visit(float{});
    case TypeId::float64: return visit(double{});
    default: FARO_CHECK(id == TypeId::decimal); return visit(Int128{});
  }
}

/// `exponent` must be from 0 to 38.
constexpr Int128 get_power_of_ten(int exponent) {
  Int128 power = 1;
  for (; exponent > 0; --exponent) power *= 10;
  return power;
}

/// The range of a list's elements in the child of its column.
inline std::pair<std::size_t, std::size_t> get_element_range(const Column& column,
                                                             const ColumnType& type,
                                                             std::size_t row) {
  if (type.id == TypeId::fixed_list) return {row * type.list_size, (row + 1) * type.list_size};
  return {column.offsets[row], column.offsets[row + 1]};
}

}  // namespace faro
