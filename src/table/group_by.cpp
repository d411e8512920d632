// The shuffle has two kinds of record for a group, which sort in this order:
//
//   key of the group                           the states of all aggregates
//   key of the group, a byte n, a value        the count of that value in sorted column n
//
// A sorted column is the argument of an aggregate that needs its values in order, such as a median.
// The shuffle sorts and spills those values, so a group of any size fits in the memory budget.
#include <fmt/format.h>

#include "table/group_mapper.hpp"
#include "table/operations.hpp"

namespace faro {
namespace {

/// Merges the records of each group in a partition, and writes its row.
class GroupReducer {
 public:
  GroupReducer(const RecordPlan& plan, TableSchema key_columns, const Projection& projection,
               RowWriter& writer)
      : plan_(plan),
        key_columns_(std::move(key_columns)),
        projection_(projection),
        writer_(writer),
        is_reordered_(projection.indices.size() != key_columns_.size() + plan.calls.size() ||
                      !std::is_sorted(projection.indices.begin(), projection.indices.end())),
        column_ends_(key_columns_.size() + plan.calls.size() + 1) {
    for (const AggregateCall& call : plan.calls)
      aggregates_.push_back(call.function.make_aggregate());
    group_key_.reserve_tail(0);
    last_value_key_.reserve_tail(0);
  }

  void reduce(Task& task) {
    bool has_group = key_columns_.empty();  // Without keys, even no rows form a group.
    EntryReader entries(task.get_partition());
    for (Entry entry; entries.next(entry); task.metrics.input_records += entry.count) {
      const std::string_view key = entry.key();
      if (!has_group ||
          !detail::equal_padded(key.substr(0, group_key_.size()), group_key_.view())) {
        if (std::exchange(has_group, true)) finish_group(task);
        group_key_.clear();
        append_padded(group_key_, key);
      }
      key.size() == group_key_.size() ? merge_states(entry) : add_sorted_value(entry);
    }
    if (has_group) finish_group(task);
  }

 private:
  void merge_states(const Entry& entry) {
    const char* cursor = entry.values().data();
    for (std::uint32_t i = 0; i < entry.count; ++i) {
      for (const auto& aggregate : aggregates_) aggregate->merge_state(cursor);
    }
  }

  void add_sorted_value(const Entry& entry) {
    const auto sorted_column = static_cast<std::uint8_t>(entry.key_data[group_key_.size()]);
    const char* const value = entry.key_data + group_key_.size() + 1;
    if (*value == null_key_byte) return;
    std::uint64_t count = 0;
    const char* cursor = entry.values().data();
    for (std::uint32_t i = 0; i < entry.count; ++i) count += read_varint(cursor);
    const bool is_new = !detail::equal_padded(entry.key(), last_value_key_.view());
    last_value_key_.clear();
    append_padded(last_value_key_, entry.key());
    for (std::size_t i = 0; i < aggregates_.size(); ++i) {
      if (plan_.calls[i].sorted_column == sorted_column)
        aggregates_[i]->add_sorted_value(value, count, is_new);
    }
  }

  void finish_group(Task& task) {
    ++task.metrics.input_groups;
    if (!is_reordered_) return writer_.write_row([&](Buffer& out) { append_all_columns(out); });
    row_.clear();
    append_all_columns(row_);
    writer_.write_row([&](Buffer& out) {
      for (const std::size_t i : projection_.indices)
        out.append(row_.view().substr(column_ends_[i], column_ends_[i + 1] - column_ends_[i]));
    });
  }

  void append_all_columns(Buffer& out) {
    auto end = column_ends_.begin();
    const char* cursor = group_key_.data();
    for (const ColumnSchema& column : key_columns_) {
      convert_ordered_value(cursor, column.type, column.is_nullable, out);
      *++end = out.size();
    }
    for (const auto& aggregate : aggregates_) {
      aggregate->finish_group(out);
      *++end = out.size();
    }
  }

  const RecordPlan& plan_;
  TableSchema key_columns_;
  const Projection& projection_;
  RowWriter& writer_;
  bool is_reordered_;
  std::vector<std::size_t> column_ends_;  // After a leading 0.
  std::vector<std::unique_ptr<Aggregate>> aggregates_;
  Buffer group_key_;
  Buffer last_value_key_;
  Buffer row_;
};

class GroupByNode final : public TableNode {
 public:
  GroupByNode(NodePointer input, const ColumnNames& keys, std::vector<Aggregation> aggregations)
      : TableNode(input->engine, {}),
        input_(std::move(input)),
        aggregations_(std::move(aggregations)) {
    for (const std::string& name : keys)
      key_indices_.push_back(get_column_index(input_->schema, name));
    Projection unused;
    schema = get_result_schema(plan_records(unused, false).front());
    if (schema.empty()) throw UsageError("a group-by needs a key or an aggregate");
    check_unique_names(schema);
  }

  DatasetPointer run(const Projection& projection, Target target) const override {
    // Text formats do not store types, so there a sum need not fit in 64 bits.
    const std::string format = engine.get_settings().output_format;
    const bool is_text =
        format == Format::csv.name || format == Format::jsonl.name || format == Format::text.name;
    Projection input_projection;
    std::vector<RecordPlan> plans =
        plan_records(input_projection, target == Target::files && is_text);
    const RecordPlan& main_plan = plans.front();
    const bool accepts_dictionary =
        key_indices_.size() == 1 && plans.size() == 1 &&
        std::ranges::none_of(main_plan.calls,
                             [](const AggregateCall& call) { return call.argument == 0U; });
    if (accepts_dictionary) plans[0].dictionary_type = get_key_columns()[0].type;
    const TableInput input = accepts_dictionary ? input_->open_with_dictionary(input_projection)
                                                : input_->open(input_projection);

    TableStage stage(engine, projection.apply(get_result_schema(main_plan)), target);
    stage.add_input(input, [&](Task& task) { map_group_states(task, input, plans); });
    stage.combine_strategy = detail::CombineStrategy::fold;
    stage.has_integer_combiner =
        std::none_of(main_plan.calls.begin(), main_plan.calls.end(),
                     [](const AggregateCall& call) { return call.function.depends_on_order; });
    stage.reduce = [&](Task& task) {
      RowWriter writer(task, stage);
      GroupReducer(main_plan, get_key_columns(), projection, writer).reduce(task);
    };
    if (plans.size() > 1) stage.same_group = main_plan.keys.make_group_predicate();
    if (key_indices_.empty()) {
      stage.reducer_count = 1;
    } else {
      stage.format_key = [&](std::string_view key) { return main_plan.keys.format_key(key); };
    }
    return engine.run_stage(stage);
  }

 private:
  static constexpr std::size_t max_sorted_column_count = 255;

  TableSchema get_key_columns() const { return Projection{key_indices_}.apply(input_->schema); }

  TableSchema get_result_schema(const RecordPlan& plan) const {
    TableSchema columns = get_key_columns();
    for (const AggregateCall& call : plan.calls) columns.push_back(call.function.result);
    return columns;
  }

  /// Returns the plan of the states, and then that of each sorted column. Adds the columns that
  /// they read to `projection`.
  std::vector<RecordPlan> plan_records(Projection& projection, bool widens_integer_sums) const {
    const TableSchema& columns = input_->schema;
    std::vector<RecordPlan> plans(1);
    for (const std::size_t index : key_indices_)
      plans[0].keys.add_column(columns[index], projection.add_column(index));
    Projection sorted_columns;
    for (const Aggregation& aggregation : aggregations_) {
      if (aggregation.column.empty()) {
        plans[0].calls.push_back({bind_aggregation(aggregation, nullptr, false)});
        continue;
      }
      const std::size_t index = get_column_index(columns, aggregation.column);
      if (aggregation.function == "min" || aggregation.function == "max")
        check_order_is_known(columns[index]);
      AggregateCall& call = plans[0].calls.emplace_back(
          AggregateCall{bind_aggregation(aggregation, &columns[index], widens_integer_sums),
                        projection.add_column(index)});
      if (call.function.needs_sorted_values)
        call.sorted_column = sorted_columns.add_column(index) + 1;
    }
    if (sorted_columns.indices.size() > max_sorted_column_count) {
      throw UsageError(fmt::format("median, quantile and count_distinct can use up to {} columns",
                                   max_sorted_column_count));
    }
    for (const std::size_t index : sorted_columns.indices) {
      RecordPlan plan{plans[0].keys, {{bind_aggregation({"count"}, nullptr, false)}}};
      plan.keys.add_column(columns[index], projection.add_column(index), false,
                           static_cast<char>(plans.size()));
      plans.push_back(std::move(plan));
    }
    return plans;
  }

  NodePointer input_;
  std::vector<std::size_t> key_indices_;
  std::vector<Aggregation> aggregations_;
};

}  // namespace

NodePointer make_group_by_node(NodePointer input, const ColumnNames& keys,
                               const std::vector<Aggregation>& aggregations) {
  return std::make_shared<GroupByNode>(std::move(input), keys, aggregations);
}

}  // namespace faro
