#include "batch_nodes.hpp"

#include "bindings.hpp"
#include "table/operations.hpp"

namespace faro::python {
namespace {

// The engine's batches are so small that Python's overhead per call would dominate.
constexpr std::size_t max_batch_rows = 16 * RecordBatch::preferred_row_count;
constexpr std::size_t max_batch_bytes = 16 * RecordBatch::preferred_bytes;

/// Throws BadRecord if Python fails.
void call_batch_function(const py::function& function, const OwnedColumns& columns,
                         const BatchConsumer& emit) try {
  for (const py::handle result : function(columns))
    emit(make_batch_view(result.cast<OwnedColumns>()));
} catch (...) {
  throw BadRecord(describe_python_exception());
}

/// Reads a split, and adds the input position to a BadRecord from `read`.
void read_with_position(Task& task, detail::InputSplit& split, const auto& read) {
  const std::uint64_t initial_count = task.metrics.input_records;
  read([&](const auto& process_batch) {
    try {
      process_batch();
    } catch (const BadRecord& error) {
      split.throw_reader_error(task.metrics.input_records - initial_count,
                               std::string("in the batch that ends here: ") + error.what());
    }
  });
}

class OpenedNode final : public TableNode {
 public:
  explicit OpenedNode(NodePointer input)
      : TableNode(input->engine, input->schema),
        input_(std::move(input)),
        rows_(input_->open(Projection::make_complete(schema))) {}

  TableInput open(const Projection& projection) const override {
    return project_input(rows_, projection);
  }

 private:
  NodePointer input_;
  TableInput rows_;
};

/// Each file is one split, so that no compressed file is decoded beyond the rows that are read.
class UnsplitSource final : public detail::Source {
 public:
  explicit UnsplitSource(std::shared_ptr<const Source> source) : source_(std::move(source)) {}

  detail::InputListing list_items(const InputOptions& options) const override {
    return source_->list_items(options);
  }
  bool is_splittable(const detail::InputItem& /*item*/,
                     const InputOptions& /*options*/) const override {
    return false;
  }
  std::unique_ptr<detail::InputSplit> open_split(const detail::InputItem& item,
                                                 const detail::InputRange& range,
                                                 detail::SplitContext& context) const override {
    return source_->open_split(item, range, context);
  }

 private:
  std::shared_ptr<const Source> source_;
};

}  // namespace

Table map_python_batches(const Table& input, TableSchema schema, py::function function) {
  const auto map_split = [input_schema = input.get_schema(), function = std::move(function)](
                             Task& task, detail::InputSplit& split, const auto& read,
                             const BatchConsumer& emit) {
    BatchBuilder builder(input_schema);
    const auto flush = [&] { call_batch_function(function, release_columns(builder), emit); };
    read_with_position(task, split, [&](const auto& run_at_position) {
      read([&](const RecordBatch& batch) {
        builder.append_batch(batch);
        if (builder.get_row_count() >= max_batch_rows ||
            builder.get_byte_count() >= std::min(max_batch_bytes, task.record_limit))
          run_at_position(flush);
      });
      if (builder.get_row_count() > 0) run_at_position(flush);
    });
  };
  return Table(make_map_node(input.get_node(), std::move(schema), map_split));
}

Table map_python_groups(const Table& input, const ColumnNames& keys, TableSchema schema,
                        py::function function) {
  return input.map_groups(keys, std::move(schema),
                          [input_schema = input.get_schema(), function = std::move(function)](
                              const RecordBatch& group, const BatchConsumer& emit) {
                            BatchBuilder builder(input_schema);
                            builder.append_batch(group);
                            call_batch_function(function, release_columns(builder), emit);
                          });
}

Table open_table(const Table& input) {
  return Table(std::make_shared<OpenedNode>(input.get_node()));
}

void sample_table(const Table& input, const py::function& function) {
  struct SampleComplete {};
  const TableNode& node = *input.get_node();
  const TableInput rows = node.open(Projection::make_complete(node.schema));
  bool is_complete = false;
  const auto sample_batch = [&](const RecordBatch& batch) {
    BatchBuilder builder(node.schema);
    builder.append_batch(batch);
    try {
      is_complete = function(release_columns(builder)).cast<bool>();
    } catch (...) {
      throw BadRecord(describe_python_exception());
    }
    if (is_complete) throw SampleComplete();
  };
  TableInput sampled_rows = rows;
  sampled_rows.read_split = [&](Task& task, detail::InputSplit& split,
                                const BatchConsumer& consume) {
    if (is_complete) return;
    try {
      read_with_position(task, split, [&](const auto& run_at_position) {
        rows.read_split(task, split, [&](const RecordBatch& batch) {
          run_at_position([&] { consume(batch); });
        });
      });
    } catch (const SampleComplete&) {
    }
  };
  detail::Stage stage;
  stage.inputs.push_back({std::make_shared<UnsplitSource>(rows.source),
                          [&](Task& task) { sampled_rows.read(task, sample_batch); }});
  node.engine.run_stage(stage);
}

}  // namespace faro::python
