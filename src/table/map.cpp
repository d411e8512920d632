// The nodes that choose or compute columns within a map task.
#include <fmt/format.h>

#include "table/operations.hpp"
#include "types/column_values.hpp"
#include "util/strings.hpp"

namespace faro {
namespace {

class SelectNode final : public TableNode {
 public:
  SelectNode(NodePointer input, const ColumnNames& names)
      : TableNode(input->engine, {}), input_(std::move(input)) {
    if (names.empty()) throw UsageError("a table needs at least one column");
    for (const std::string& name : names) {
      input_indices_.push_back(get_column_index(input_->schema, name));
      schema.push_back(input_->schema[input_indices_.back()]);
    }
    check_unique_names(schema);
  }

  TableInput open(const Projection& projection) const override {
    return input_->open(to_input_projection(projection));
  }
  TableInput open_with_dictionary(const Projection& projection) const override {
    return input_->open_with_dictionary(to_input_projection(projection));
  }
  DatasetPointer run(const Projection& projection, Target target) const override {
    return input_->run(to_input_projection(projection), target);
  }

 private:
  Projection to_input_projection(const Projection& projection) const {
    Projection result;
    for (const std::size_t index : projection.indices) result.add_column(input_indices_[index]);
    return result;
  }

  NodePointer input_;
  std::vector<std::size_t> input_indices_;
};

class MapNode final : public TableNode {
 public:
  MapNode(NodePointer input, TableSchema node_schema, SplitFunction function)
      : TableNode(input->engine, std::move(node_schema)),
        input_(std::move(input)),
        function_(std::move(function)) {
    check_unique_names(schema);
  }

  TableInput open(const Projection& projection) const override {
    TableInput input = input_->open(Projection::make_complete(input_->schema));
    input.read_split = [this, projection, read_split = input.read_split](
                           Task& task, detail::InputSplit& split, const BatchConsumer& consume) {
      const BatchConsumer project = project_batches(projection, consume);
      function_(
          task, split,
          [&](const BatchConsumer& consume_input) {
            read_split(task, split, [&](const RecordBatch& batch) {
              consume_input(batch);
              task.poll();
            });
          },
          [&](const RecordBatch& result) { slice_user_batch(result, schema, project); });
    };
    return input;
  }

 private:
  NodePointer input_;
  SplitFunction function_;
};

/// Columns beyond those of the input have only nulls.
class ConversionNode final : public TableNode {
 public:
  ConversionNode(NodePointer input, TableSchema node_schema)
      : TableNode(input->engine, std::move(node_schema)), input_(std::move(input)) {
    accepts_any_column = input_->accepts_any_column;
  }

  TableInput open(const Projection& projection) const override {
    Projection input_projection = projection;
    std::erase_if(input_projection.indices,
                  [&](std::size_t index) { return index >= input_->schema.size(); });
    TableInput input = input_->open(input_projection);
    input.read_split = [this, projection, read_split = input.read_split](
                           Task& task, detail::InputSplit& split, const BatchConsumer& consume) {
      BatchBuilder builders(projection.apply(schema));
      read_split(task, split, [&](const RecordBatch& batch) {
        consume(convert_batch(batch, projection, builders));
        builders.discard_partial_row();
      });
    };
    return input;
  }

 private:
  RecordBatch convert_batch(const RecordBatch& batch, const Projection& projection,
                            BatchBuilder& builders) const {
    RecordBatch result{batch.row_count};
    auto input_column = batch.columns.begin();
    for (const std::size_t index : projection.indices) {
      ColumnBuilder& builder = builders[result.columns.size()];
      if (index >= input_->schema.size()) {
        while (builder.size() < batch.row_count) builder.append_null();
        result.columns.push_back(builder.get_column());
      } else {
        result.columns.push_back(convert_column(*input_column++, index, builder));
      }
    }
    return result;
  }

  Column convert_column(const Column& column, std::size_t index, ColumnBuilder& builder) const {
    const ColumnType& type = input_->schema[index].type;
    if (type == schema[index].type) return column;
    if (const auto row = append_converted_rows(builder, column, type, column.size))
      throw Error(describe_type_mismatch(schema[index], format_value(column, type, *row)));
    return builder.get_column();
  }

  NodePointer input_;
};

}  // namespace

NodePointer make_select_node(NodePointer input, const ColumnNames& columns) {
  return std::make_shared<SelectNode>(std::move(input), columns);
}

NodePointer make_map_node(NodePointer input, TableSchema schema, SplitFunction function) {
  return std::make_shared<MapNode>(std::move(input), std::move(schema), std::move(function));
}

NodePointer make_conversion_node(NodePointer input, TableSchema schema) {
  if (schema == input->schema) return input;
  return std::make_shared<ConversionNode>(std::move(input), std::move(schema));
}

NodePointer add_missing_columns(NodePointer input, const ColumnNames& names) {
  if (!input->accepts_any_column) return input;
  TableSchema schema = input->schema;
  for (const std::string& name : names) {
    if (!name.empty() && !resolve_column(schema, name)) schema.push_back({name});
  }
  return make_conversion_node(std::move(input), std::move(schema));
}

}  // namespace faro
