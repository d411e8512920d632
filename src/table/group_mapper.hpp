// The map side of a group-by.
#pragma once

#include "table/aggregate.hpp"
#include "table/table_node.hpp"

namespace faro {

struct AggregateCall {
  AggregateFunction function;
  std::optional<std::size_t> argument{};  ///< The position in the input's batches.
  std::size_t sorted_column = 0;          ///< With `needs_sorted_values`.
};

/// The key and the aggregates of one kind of record.
struct RecordPlan {
  KeyCodec keys;
  std::vector<AggregateCall> calls;
  /// The type of the only key, if it is the first column and may be as in
  /// types/dictionary_column.hpp.
  std::optional<ColumnType> dictionary_type{};
};

/// Writes the states of the task's rows to the shuffle, once for each plan.
void map_group_states(Task& task, const TableInput& input, const std::vector<RecordPlan>& plans);

}  // namespace faro
