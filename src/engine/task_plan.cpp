#include "engine/task_plan.hpp"

#include <algorithm>
#include <queue>

#include "io/output_layout.hpp"
#include "util/arithmetic.hpp"

namespace faro {
namespace {

constexpr std::uint64_t item_open_cost = 2048;
/// Where items cannot be split, each rank's load is composed of about this many groups.
constexpr std::uint64_t balancing_groups_per_rank = 8;
/// A stage may have several inputs.
constexpr std::uint64_t max_groups_per_input = max_task_count / 4;

std::uint64_t get_range_cost(const std::vector<InputItem>& items, const InputRange& range) {
  return item_open_cost +
         get_range_size(items, range) * items[range.item_index].get_cost_per_byte();
}

std::uint64_t get_total_cost(const std::vector<InputItem>& items,
                             const std::vector<InputRange>& ranges) {
  std::uint64_t cost = 0;
  for (const InputRange& range : ranges) cost += get_range_cost(items, range);
  return cost;
}

std::uint64_t get_max_load(const std::vector<TaskGroup>& groups, int rank_count) {
  std::vector<std::uint64_t> loads(static_cast<std::size_t>(rank_count));
  for (const TaskGroup& group : groups) loads[static_cast<std::size_t>(group.rank)] += group.cost;
  return *std::max_element(loads.begin(), loads.end());
}

void assign_in_order(std::vector<TaskGroup>& groups, int rank_count) {
  std::uint64_t total_cost = 1;
  for (const TaskGroup& group : groups) total_cost += group.cost;
  std::uint64_t start = 0;
  for (TaskGroup& group : groups) {
    group.rank = static_cast<int>(
        multiply_divide(start + group.cost / 2, static_cast<unsigned>(rank_count), total_cost));
    start += group.cost;
  }
}

void assign_largest_first(std::vector<TaskGroup>& groups, int rank_count) {
  std::vector<TaskGroup*> by_cost;
  by_cost.reserve(groups.size());
  for (TaskGroup& group : groups) by_cost.push_back(&group);
  std::stable_sort(by_cost.begin(), by_cost.end(),
                   [](auto* a, auto* b) { return a->cost > b->cost; });
  using Load = std::pair<std::uint64_t, int>;
  std::priority_queue<Load, std::vector<Load>, std::greater<>> loads;
  for (int rank = 0; rank < rank_count; ++rank) loads.emplace(0, rank);
  for (TaskGroup* group : by_cost) {
    const auto [load, rank] = loads.top();
    loads.pop();
    group->rank = rank;
    loads.emplace(load + group->cost, rank);
  }
}

/// Gives each stream a group of its own. With `merges_groups`, it also merges the other consecutive
/// groups of each rank.
std::vector<TaskGroup> regroup(const std::vector<InputItem>& items,
                               const std::vector<TaskGroup>& groups, bool merges_groups) {
  std::vector<TaskGroup> result;
  for (const TaskGroup& group : groups) {
    for (const InputRange& range : group.ranges) {
      const bool continues_group = !result.empty() && result.back().rank == group.rank &&
                                   (merges_groups || &range != group.ranges.data()) &&
                                   items[range.item_index].access != InputItem::Access::stream &&
                                   !is_stream_group(items, result.back());
      if (!continues_group) result.push_back({{}, 0, group.rank});
      std::vector<InputRange>& ranges = result.back().ranges;
      if (!ranges.empty() && ranges.back().item_index == range.item_index) {
        ranges.back().end = range.end;
      } else {
        ranges.push_back(range);
      }
    }
  }
  for (TaskGroup& group : result) group.cost = get_total_cost(items, group.ranges);
  if (result.empty()) result.emplace_back();
  return result;
}

}  // namespace

std::uint64_t get_range_size(const std::vector<InputItem>& items, const InputRange& range) {
  return std::min(range.end, items[range.item_index].get_split_extent()) - range.begin;
}

bool is_stream_group(const std::vector<InputItem>& items, const TaskGroup& group) {
  return !group.ranges.empty() &&
         items[group.ranges.front().item_index].access == InputItem::Access::stream;
}

std::vector<TaskGroup> split_evenly(const std::vector<InputItem>& items,
                                    const std::vector<InputRange>& ranges, std::uint64_t count,
                                    const IsSplittable& is_splittable) {
  const std::uint64_t total_cost = get_total_cost(items, ranges);
  std::vector<TaskGroup> parts(count);
  std::uint64_t start = 0;
  for (const InputRange& range : ranges) {
    const std::uint64_t cost = get_range_cost(items, range);
    const std::uint64_t size = get_range_size(items, range);
    std::uint64_t first = multiply_divide(start, count, total_cost);
    std::uint64_t last = multiply_divide(start + cost - 1, count, total_cost);
    if (first == last || size == 0 || !is_splittable(items[range.item_index]))
      first = last = multiply_divide(start + cost / 2, count, total_cost);

    std::uint64_t assigned_cost = 0;
    for (std::uint64_t part = first; part <= last; ++part) {
      const std::uint64_t end_cost =
          part == last ? cost
                       : std::max(multiply_divide(part + 1, total_cost, count), start) - start;
      const InputRange subrange{
          range.item_index, range.begin + multiply_divide(assigned_cost, size, cost),
          part == last ? range.end : range.begin + multiply_divide(end_cost, size, cost)};
      if (subrange.begin == subrange.end) continue;
      parts[part].ranges.push_back(subrange);
      parts[part].cost += end_cost - std::exchange(assigned_cost, end_cost);
    }
    start += cost;
  }
  return parts;
}

void assign_groups(std::vector<TaskGroup>& groups, int rank_count) {
  assign_largest_first(groups, rank_count);
  const std::uint64_t best_load = get_max_load(groups, rank_count);
  assign_in_order(groups, rank_count);
  if (get_max_load(groups, rank_count) > best_load + best_load / 16)
    assign_largest_first(groups, rank_count);
}

std::vector<TaskGroup> plan_groups(const std::vector<InputItem>& items, int rank_count,
                                   std::optional<std::uint64_t> group_size,
                                   const IsSplittable& is_splittable) {
  std::vector<InputRange> ranges;
  for (std::uint32_t i = 0; i < items.size(); ++i) ranges.push_back({i, 0, Split::end_of_item});
  const auto ranks = static_cast<std::uint64_t>(rank_count);
  const std::uint64_t rank_cost = get_total_cost(items, ranges) / ranks + 1;

  const auto plan = [&](std::uint64_t groups_per_rank) {
    std::vector<TaskGroup> groups = split_evenly(
        items, ranges, std::min(ranks * groups_per_rank, std::max(max_groups_per_input, ranks)),
        is_splittable);
    std::erase_if(groups, [](const TaskGroup& group) { return group.ranges.empty(); });
    assign_groups(groups, rank_count);
    return groups;
  };
  const std::uint64_t min_groups_per_rank = group_size ? (rank_cost - 1) / *group_size + 1 : 1;
  std::vector<TaskGroup> groups = plan(min_groups_per_rank);
  if (get_max_load(groups, rank_count) > rank_cost + rank_cost / 16)
    groups = plan(std::max(min_groups_per_rank, balancing_groups_per_rank));
  return regroup(items, groups, !group_size);
}

std::vector<TaskGroup> plan_fixed_size_groups(const std::vector<InputItem>& items, int rank_count,
                                              std::uint64_t split_size,
                                              const IsSplittable& is_splittable) {
  const auto exceeds_split = [&](std::uint64_t size) {
    return size > split_size && size - split_size > split_size / 10;
  };
  // Very many small files share groups, but remain separate splits.
  const std::size_t items_per_group = items.size() / max_groups_per_input + 1;
  std::vector<TaskGroup> groups;
  for (std::uint32_t i = 0; i < items.size(); ++i) {
    const std::uint64_t size = items[i].get_split_extent();
    const bool is_split = exceeds_split(size) && is_splittable(items[i]);
    for (std::uint64_t begin = 0; begin != Split::end_of_item && groups.size() <= max_task_count;) {
      const std::uint64_t end =
          is_split && exceeds_split(size - begin) ? begin + split_size : Split::end_of_item;
      if (begin != 0 || i % items_per_group == 0) groups.emplace_back();
      groups.back().ranges.push_back({i, begin, end});
      begin = end;
    }
  }
  groups = regroup(items, groups, false);
  assign_groups(groups, rank_count);
  return groups;
}

}  // namespace faro
