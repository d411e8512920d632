#pragma once

#include <cstdint>

namespace faro {

/// Returns `value * multiplier / divisor`, with a 128-bit intermediate product.
inline std::uint64_t multiply_divide(std::uint64_t value, std::uint64_t multiplier,
                                     std::uint64_t divisor) {
  return static_cast<std::uint64_t>(__uint128_t{value} * multiplier / divisor);
}

}  // namespace faro
