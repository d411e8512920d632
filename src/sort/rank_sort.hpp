#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace faro {

/// The time of `count_smaller` is quadratic, but it has no data-dependent branch. Up to this size,
/// it is therefore the fastest way to sort.
inline constexpr std::size_t max_rank_sort_size = 128;

using RankArray = std::array<std::int64_t, max_rank_sort_size>;

/// Sets `ranks[i]` to the number of values that are smaller than `values[i]`, among the first
/// `count`. It overwrites the other elements of `ranks` too.
void count_smaller(const RankArray& values, std::size_t count, RankArray& ranks);

}  // namespace faro
