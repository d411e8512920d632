// faro.Session and faro.Table.
#include <faro/session.hpp>

#include "api/session_engine.hpp"
#include "batch_nodes.hpp"
#include "bindings.hpp"
#include "cli/option_values.hpp"
#include "comm/collectives.hpp"

namespace faro::python {
namespace {

using SessionPointer = std::shared_ptr<Session>;
/// The name, the type and whether it is nullable, for each column.
using ColumnDescriptions = std::vector<std::tuple<std::string, std::string, bool>>;
using Options = std::map<std::string, std::string>;

struct SessionTable {
  SessionPointer session;
  Table table;

  SessionTable derive(Table result) const { return {session, std::move(result)}; }
};

/// Runs a collective call. An interrupt is raised instead of the error that it causes.
void run_collective(const auto& call) {
  try {
    call();
  } catch (const Error&) {
    raise_pending_interrupt();
    throw;
  }
  raise_pending_interrupt();
}

template <class Compute>
auto drive_session(Session& session, const Compute& compute) {
  std::optional<std::invoke_result_t<Compute>> result;
  run_collective([&] { session.drive([&](Flow& /*flow*/) { result.emplace(compute()); }); });
  return std::move(*result);
}

TableSchema make_schema(const ColumnDescriptions& columns) {
  TableSchema schema;
  for (const auto& [name, type, is_nullable] : columns)
    schema.push_back({name, parse_type(type), is_nullable});
  return schema;
}

std::vector<std::pair<std::string, std::string>> describe_schema(const TableSchema& schema) {
  std::vector<std::pair<std::string, std::string>> columns;
  for (const ColumnSchema& column : schema)
    columns.emplace_back(column.name, format_type(column.type));
  return columns;
}

SessionPointer make_session(std::optional<int> communicator, const std::string& memory,
                            const std::string& scratch, std::optional<int> reducers,
                            const std::string& encoding, std::uint64_t max_bad_records) {
  Config config{.scratch_directory = scratch, .reducers = reducers};
  if (!memory.empty()) config.memory = parse_size_in_range(memory, MemoryBudget::min_total);
  config.input.encoding = encoding;
  config.input.max_bad_records = max_bad_records;
  config.get_stop_reason = poll_interpreter;
  if (!communicator) return std::make_shared<Session>(config);
  return std::make_shared<Session>(MPI_Comm_f2c(*communicator), config);
}

SessionTable read_files(const SessionPointer& session, const std::vector<std::string>& paths,
                        const ColumnDescriptions& types, std::optional<bool> header,
                        bool keeps_blank_rows, Options texts) {
  TableFormatOptions options{make_schema(types), texts["group"], texts["format"]};
  options.keeps_blank_rows = keeps_blank_rows;
  options.csv.header = header;
  options.csv.decimal_mark = texts["decimal_mark"];
  options.csv.date_order = texts["date_order"];
  options.csv.overrides = {"",
                           texts["separator"],
                           texts["quote"],
                           texts["escape"],
                           texts["skip_title"],
                           texts["skip_footer"]};
  return {session, drive_session(*session, [&] {
            return read_table(session->get_flow(), {paths}, options);
          })};
}

SessionTable make_local_table(const SessionPointer& session, const ColumnDescriptions& schema,
                              const OwnedColumns& columns) {
  const auto produce = [columns, batch = make_batch_view(columns)](const BatchConsumer& emit) {
    if (batch.row_count > 0) emit(batch);
  };
  return {session, make_table(session->get_flow(), make_schema(schema), produce)};
}

Communicator& get_communicator(Session& session) {
  return static_cast<detail::SessionEngine&>(session.get_flow().get_engine()).get_communicator();
}

/// Joins the other ranks' current or next collective call, and makes it fail. Returns the message
/// of the lowest rank that has failed.
std::string report_failure(Session& session, const std::string& message) {
  return get_communicator(session).supervise([&] { throw Error(message); }).message;
}

/// `read` is Table::collect or Table::read_local.
template <auto Read>
OwnedColumns gather_columns(const SessionTable& self) {
  return drive_session(*self.session, [&] {
    BatchBuilder builder(self.table.get_schema());
    (self.table.*Read)([&](const RecordBatch& batch) { builder.append_batch(batch); });
    return release_columns(builder);
  });
}

void bind_table_operations(py::class_<SessionTable>& table) {
  using Self = const SessionTable&;
  table.def("get_schema", [](Self self) { return describe_schema(self.table.get_schema()); });
  table.def("select", [](Self self, const ColumnNames& columns) {
    return self.derive(self.table.select(columns));
  });
  table.def("filter", [](Self self, const std::string& where) {
    return self.derive(self.table.filter(parse_comparisons(where)));
  });
  table.def("group_by", [](Self self, const ColumnNames& keys, const std::string& aggregates) {
    return self.derive(self.table.group_by(keys, parse_aggregations(aggregates)));
  });
  table.def("order_by", [](Self self, const std::string& keys, std::optional<std::uint64_t> limit,
                           const ColumnNames& per) {
    return self.derive(self.table.order_by(parse_sort_keys(keys), {limit, per}));
  });
  table.def("distinct", [](Self self, const ColumnNames& keys) {
    return self.derive(self.table.distinct(keys));
  });
  table.def("join", [](Self self, Self right, const std::string& keys, const std::string& how) {
    if (self.session != right.session) throw UsageError("the tables belong to different sessions");
    return self.derive(self.table.join(right.table, parse_join_keys(keys), parse_join_type(how)));
  });
  table.def("map_batches", [](Self self, const ColumnDescriptions& schema, py::function function) {
    return self.derive(map_python_batches(self.table, make_schema(schema), std::move(function)));
  });
  table.def("map_groups", [](Self self, const ColumnNames& keys, const ColumnDescriptions& schema,
                             py::function function) {
    return self.derive(
        map_python_groups(self.table, keys, make_schema(schema), std::move(function)));
  });
}

void bind_collective_operations(py::class_<SessionTable>& table) {
  using Self = const SessionTable&;
  table.def("open", [](Self self) {
    return self.derive(drive_session(*self.session, [&] { return open_table(self.table); }));
  });
  table.def("materialize", [](Self self) {
    return self.derive(drive_session(*self.session, [&] { return self.table.materialize(); }));
  });
  table.def("sample", [](Self self, const py::function& function) {
    run_collective(
        [&] { self.session->drive([&](Flow& /*flow*/) { sample_table(self.table, function); }); });
  });
  table.def("write", [](Self self, const std::string& directory, const std::string& format,
                        const std::string& compression, bool overwrite) {
    run_collective([&] {
      self.session->drive({directory, {format}, compression, overwrite},
                          [&](Flow& /*flow*/) { self.table.write(); });
    });
  });
  table.def("collect", gather_columns<&Table::collect>);
  table.def("read_local", gather_columns<&Table::read_local>);
}

}  // namespace

void bind_sessions(py::module_& native) {
  py::class_<SessionTable> table(native, "Table");
  bind_table_operations(table);
  bind_collective_operations(table);
  py::class_<Session, SessionPointer>(native, "Session")
      .def(py::init(&make_session))
      .def("get_rank", &Session::get_rank)
      .def("get_rank_count", &Session::get_rank_count)
      .def("read", read_files)
      .def("make_table", make_local_table)
      .def("report_failure", report_failure)
      .def("all_gather", [](Session& self, const std::string& text) {
        return drive_session(self, [&] { return get_communicator(self).all_gather(text); });
      });
  native.def("parse_column_names", parse_column_names);
  native.def("parse_schema",
             [](const std::string& text) { return describe_schema(parse_schema(text)); });
}

}  // namespace faro::python
