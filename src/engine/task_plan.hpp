#pragma once

#include "io/input_list.hpp"

namespace faro {

/// A contiguous part of the input, which is assigned to one rank. It is divided into `task_count`
/// tasks of equal cost, which other ranks can steal.
struct TaskGroup {
  std::vector<InputRange> ranges;
  std::uint64_t cost = 0;  ///< In bytes of uncompressed text.
  int rank = 0;
  std::uint32_t task_count = 1;

  void serialize(auto& ar, unsigned /*version*/) { ar& ranges& cost& rank& task_count; }
};

using IsSplittable = std::function<bool(const InputItem&)>;

/// Cuts the input into groups, in input order, and assigns them to ranks so that their costs are
/// balanced. Large items are split where `is_splittable` allows, small ones are batched, and a
/// stream is a group of its own. Without a `group_size`, a rank gets as few groups as possible.
/// There is always at least one group.
std::vector<TaskGroup> plan_groups(const std::vector<InputItem>& items, int rank_count,
                                   std::optional<std::uint64_t> group_size,
                                   const IsSplittable& is_splittable);

/// Like `plan_groups`, but independent of `rank_count`: see InputFiles::set_split_size.
std::vector<TaskGroup> plan_fixed_size_groups(const std::vector<InputItem>& items, int rank_count,
                                              std::uint64_t split_size,
                                              const IsSplittable& is_splittable);

/// Cuts consecutive ranges into `count` parts of equal cost, some of which may be empty. A range
/// that cannot be split goes to the part that holds its middle.
std::vector<TaskGroup> split_evenly(const std::vector<InputItem>& items,
                                    const std::vector<InputRange>& ranges, std::uint64_t count,
                                    const IsSplittable& is_splittable);

/// Sets the groups' ranks. Consecutive groups stay on one rank unless that is clearly less
/// balanced.
void assign_groups(std::vector<TaskGroup>& groups, int rank_count);

std::uint64_t get_range_size(const std::vector<InputItem>& items, const InputRange& range);

bool is_stream_group(const std::vector<InputItem>& items, const TaskGroup& group);

}  // namespace faro
