// The nodes that have no input node: files, the caller's batches, and stored rows.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/file_sample.hpp"
#include "io/file_source.hpp"
#include "table/operations.hpp"
#include "table/result_schema.hpp"
#include "util/serialization.hpp"
#include "util/strings.hpp"

namespace faro {
namespace {

/// Lists files for a function that examines them, and reads no records.
class InspectingFormat final : public detail::InputFormat {
 public:
  explicit InspectingFormat(std::function<void(InputFiles&)> inspect_files)
      : inspect_files_(std::move(inspect_files)) {}

  void inspect(InputFiles& files) const override { inspect_files_(files); }
  bool is_splittable() const override { return false; }
  bool declares_options() const override { return false; }
  bool uses_option(InputOption /*option*/) const override { return true; }
  std::optional<std::uint64_t> find_next_record(Split& /*split*/) const override { return {}; }

 private:
  std::function<void(InputFiles&)> inspect_files_;
};

/// What one rank learns about an input, for all ranks.
struct InputDescription {
  std::size_t format_index = 0;
  TableSchema schema;
  TableSchema declared_columns;  ///< Those of a result's report, and those of the options.
  std::uint64_t estimated_bytes = 0;
  std::shared_ptr<const detail::InputListing> inspected;  ///< Only on that rank, and optional.

  void serialize(auto& ar, unsigned /*version*/) {
    ar& format_index& schema& declared_columns& estimated_bytes;
  }
};

std::size_t find_table_format(const TableFormats& formats, const std::string& name) {
  std::vector<std::string_view> names;
  for (const auto& format : formats) {
    if (format->get_name() == to_lower(name)) return names.size();
    names.push_back(format->get_name());
  }
  throw UsageError(fmt::format("there is no input format {}; the formats are {}", quote(name),
                               fmt::join(names, ", ")));
}

/// The last format accepts any file. It is also the format of an input whose files are all empty.
std::size_t detect_table_format(const TableFormats& formats, InputFiles& files) {
  std::size_t detected = formats.size() - 1;
  std::string first_path;
  constexpr std::size_t max_sampled_files = 256;  // The reader rejects any other file itself.
  for (const std::size_t i : select_sample_files(files, max_sampled_files)) {
    const std::unique_ptr<Split> file = files.open(i);
    std::size_t index = 0;
    while (index + 1 < formats.size() && !formats[index]->detect(*file)) ++index;
    if (first_path.empty()) {
      first_path = file->path;
      detected = index;
    } else if (index != detected) {
      throw Error(fmt::format(
          "{} seems to be {} and {} to be {}, but the files of a table must have one format; "
          "specify --input-format if they do",
          first_path, formats[detected]->get_name(), file->path, formats[index]->get_name()));
    }
  }
  return detected;
}

InputDescription describe_input(const TableFormats& formats, const Files& files,
                                const TableFormatOptions& options,
                                const InputOptions& input_options) {
  InputDescription input;
  const auto inspect = [&](InputFiles& listed) {
    input.format_index = options.format.empty() ? detect_table_format(formats, listed)
                                                : find_table_format(formats, options.format);
    TableFormatOptions typed_options = options;
    for (ColumnSchema& column : find_result_columns(listed)) {
      if (!resolve_column(options.types, column.name) && input_options.header != false &&
          options.csv.header != false)
        typed_options.types.push_back(std::move(column));
    }
    input.schema = formats[input.format_index]->read_schema(listed, typed_options);
    // The reader may name a result's column differently, as it does one with an empty name.
    std::erase_if(typed_options.types, [&](const ColumnSchema& column) {
      return !input.schema.empty() && !find_column(input.schema, column.name) &&
             !find_column(options.types, column.name);
    });
    input.declared_columns = std::move(typed_options.types);
  };
  const auto source = detail::make_file_source(files, std::make_unique<InspectingFormat>(inspect));
  auto listing = std::make_shared<const detail::InputListing>(source->list_items(input_options));
  for (const detail::InputItem& item : listing->items) input.estimated_bytes += item.get_cost();
  if (!listing->items.empty() && !listing->items[0].metadata.empty())
    input.inspected = std::move(listing);
  return input;
}

class ScanNode final : public TableNode {
 public:
  ScanNode(detail::Engine& node_engine, std::unique_ptr<const TableFormat> format, Files files,
           TableFormatOptions options, const InputDescription& input)
      : TableNode(node_engine, input.schema),
        format_(std::move(format)),
        files_(std::move(files)),
        options_(std::move(options)),
        estimated_bytes_(input.estimated_bytes),
        inspected_(input.inspected) {
    accepts_any_column = schema.empty();
    options_.types = input.declared_columns;
    for (ColumnSchema& typed : options_.types) {
      if (accepts_any_column && !find_column(schema, typed.name)) schema.push_back(typed);
      ColumnSchema& column = schema[get_column_index(schema, typed.name)];
      column.type = typed.type;
      column.unknown_order_reason = typed.unknown_order_reason;
      typed.name = column.name;
    }
    engine.declare_source(open({}).source);
  }

  TableInput open(const Projection& projection) const override {
    return open_scan(projection, false);
  }
  TableInput open_with_dictionary(const Projection& projection) const override {
    return open_scan(projection, true);
  }

 private:
  TableInput open_scan(const Projection& projection, bool accepts_dictionary) const {
    const auto scan = std::make_shared<TableScan>(TableScan{
        projection.apply(schema), schema, projection.is_complete, options_, accepts_dictionary});
    for (const ColumnSchema& column : scan->columns) {
      if (column.unsupported_reason.empty()) continue;
      throw Error(fmt::format("cannot read column {}: {}; select other columns with --columns",
                              quote(column.name), column.unsupported_reason));
    }
    std::unique_ptr<TableReader> reader = format_->make_reader(*scan);
    const auto read_split = [scan, &reader = *reader](Task& task, detail::InputSplit& split,
                                                      const BatchConsumer& consume) {
      reader.read_batches(static_cast<Split&>(split), [&](const RecordBatch& batch) {
        task.metrics.input_records += batch.row_count;
        slice_batch(batch, scan->columns, consume);
      });
    };
    return {make_inspected_file_source(files_, std::move(reader), inspected_), read_split,
            estimated_bytes_};
  }

  std::unique_ptr<const TableFormat> format_;
  Files files_;
  TableFormatOptions options_;
  std::uint64_t estimated_bytes_;
  std::shared_ptr<const detail::InputListing> inspected_;
};

class LocalNode final : public TableNode {
 public:
  LocalNode(detail::Engine& node_engine, TableSchema node_schema,
            std::function<void(const BatchConsumer&)> produce)
      : TableNode(node_engine, std::move(node_schema)), produce_(std::move(produce)) {
    check_unique_names(schema);
  }

  TableInput open(const Projection& projection) const override {
    const auto read_split = [this, projection](Task& task, detail::InputSplit& /*split*/,
                                               const BatchConsumer& consume) {
      const BatchConsumer project = project_batches(projection, consume);
      produce_([&](const RecordBatch& batch) {
        task.metrics.input_records += batch.row_count;
        slice_user_batch(batch, schema, [&](const RecordBatch& slice) {
          project(slice);
          task.poll();
        });
      });
    };
    // The size of a rank's rows is unknown, so the engine and the join plan as for a large input.
    constexpr std::uint64_t assumed_bytes = 256 << 20;
    return {engine.make_local_source(assumed_bytes), read_split,
            assumed_bytes * static_cast<std::size_t>(engine.get_settings().rank_count)};
  }

 private:
  std::function<void(const BatchConsumer&)> produce_;
};

class StoredNode final : public TableNode {
 public:
  explicit StoredNode(const TableNode& input)
      : TableNode(input.engine, input.schema),
        dataset_(input.run(Projection::make_complete(schema), Target::dataset)) {
    accepts_any_column = input.accepts_any_column;
  }

  TableInput open(const Projection& projection) const override {
    return project_input(open_dataset(dataset_, schema), projection);
  }

 private:
  DatasetPointer dataset_;
};

}  // namespace

NodePointer make_scan_node(detail::Engine& engine, TableFormats formats, const Files& files,
                           const TableFormatOptions& options) {
  InputDescription local;
  auto input = deserialize_from_string<InputDescription>(engine.run_once([&] {
    local = describe_input(formats, files, options, engine.get_settings().input);
    return serialize_to_string(local);
  }));
  input.inspected = local.inspected;
  return std::make_shared<ScanNode>(engine, std::move(formats[input.format_index]), files, options,
                                    input);
}

NodePointer make_local_node(detail::Engine& engine, TableSchema schema,
                            std::function<void(const BatchConsumer&)> produce) {
  return std::make_shared<LocalNode>(engine, std::move(schema), std::move(produce));
}

NodePointer make_stored_node(const TableNode& input) { return std::make_shared<StoredNode>(input); }

}  // namespace faro
