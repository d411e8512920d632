#pragma once

#include <cstddef>

namespace faro::detail {

/// A table of up to this size stays in a core's private cache, and needs no prefetching.
inline constexpr std::size_t cache_resident_bytes = 512 << 10;

/// Prefetches memory that is needed in about a microsecond. The target is the L2 cache, which
/// supports about three times as many outstanding misses as L1.
inline void prefetch_to_l2(const void* address) {
  __builtin_prefetch(address, 0, 2);
  asm volatile("");  // Otherwise GCC deletes a function or a loop that only prefetches.
}

/// Prefetches to L1 memory that is probably in an outer cache, and is needed soon.
inline void prefetch(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");
}

}  // namespace faro::detail
