// Highway compiles this file once per instruction set, by including it repeatedly.
#include "sort/rank_sort.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sort/rank_sort.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace faro::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

void count_smaller(const RankArray& values, std::size_t count, RankArray& ranks) {
  const hn::CappedTag<std::int64_t, 8> tag;
  const std::size_t lane_count = hn::Lanes(tag);
  for (std::size_t i = 0; i < count; i += 2 * lane_count) {
    const auto first_values = hn::LoadU(tag, &values[i]);
    const auto second_values = hn::LoadU(tag, &values[i + lane_count]);
    auto first_ranks = hn::Zero(tag);
    auto second_ranks = hn::Zero(tag);
    for (std::size_t j = 0; j < count; ++j) {
      const auto other = hn::Set(tag, values[j]);
      first_ranks = hn::Sub(first_ranks, hn::VecFromMask(tag, hn::Lt(other, first_values)));
      second_ranks = hn::Sub(second_ranks, hn::VecFromMask(tag, hn::Lt(other, second_values)));
    }
    hn::StoreU(first_ranks, tag, &ranks[i]);
    hn::StoreU(second_ranks, tag, &ranks[i + lane_count]);
  }
}

}  // namespace faro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace faro {

HWY_EXPORT(count_smaller);

void count_smaller(const RankArray& values, std::size_t count, RankArray& ranks) {
  HWY_DYNAMIC_DISPATCH(count_smaller)(values, count, ranks);
}

}  // namespace faro
#endif
