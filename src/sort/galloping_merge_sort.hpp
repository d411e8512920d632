// A stable merge sort that minimises comparisons on partly sorted items.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace faro {

/// Returns the number of leading items that satisfy `predicate`, by a linear search of the first
/// few and then an exponential search.
template <class T>
std::size_t find_partition_point(std::span<T> items, auto predicate) {
  constexpr std::size_t linear_step_count = 4;
  std::size_t match_count = 0;
  std::size_t step = 1;
  while (match_count + step <= items.size() && predicate(items[match_count + step - 1])) {
    match_count += step;
    step = match_count < linear_step_count ? 1 : match_count;
  }
  const std::span<T> search_range =
      items.subspan(match_count, std::min(step - 1, items.size() - match_count));
  return match_count +
         static_cast<std::size_t>(
             std::partition_point(search_range.begin(), search_range.end(), predicate) -
             search_range.begin());
}

template <class T>
void galloping_merge_sort(std::span<T> items, std::vector<T>& buffer, const auto& less) {
  if (items.size() < 2) return;
  std::span<T> left = items.first(items.size() / 2);
  std::span<T> right = items.subspan(left.size());
  galloping_merge_sort(left, buffer, less);
  galloping_merge_sort(right, buffer, less);
  if (!less(right.front(), left.back())) return;

  buffer.assign(left.begin(), left.end());
  left = buffer;
  auto out = items.begin();
  const auto move_to_output = [&](std::span<T>& source, std::size_t count) {
    out = std::copy_n(source.begin(), count, out);
    source = source.subspan(count);
  };
  move_to_output(left, find_partition_point(left.first(left.size() - 1), [&](const T& item) {
                   return !less(right.front(), item);
                 }));
  // Each search stops at an item that must follow the first item of the other side, so that item
  // needs no comparison.
  while (!left.empty()) {
    move_to_output(right, 1 + find_partition_point(right.subspan(1), [&](const T& item) {
                            return less(item, left.front());
                          }));
    if (right.empty()) return move_to_output(left, left.size());
    move_to_output(left, 1 + find_partition_point(left.subspan(1), [&](const T& item) {
                           return !less(right.front(), item);
                         }));
  }
}

}  // namespace faro
