// The operations of faro::Table that no command uses.
#include <faro/table.hpp>

#include "support/catch.hpp"
#include "support/workspace.hpp"
#include "types/column_values.hpp"

namespace table_test {

using namespace faro;

struct TableJob {
  static constexpr auto arguments = "";
  static constexpr bool needs_output = false;
  std::function<void(Flow&)> run;

  void drive(Flow& flow) const { run(flow); }
};

constexpr std::int64_t rows_per_rank = 3000;

/// Each rank emits its numbers as one large batch.
Table make_numbers(Flow& flow) {
  const TableSchema schema = parse_schema("n:int64,parity:text,pair:int32[2]");
  return make_table(flow, schema, [schema](const BatchConsumer& emit) {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    BatchBuilder builder(schema);
    for (std::int64_t n = rank * rows_per_rank; n < (rank + 1) * rows_per_rank; ++n) {
      builder[0].append_value(n);
      n % 2 == 0 ? builder[1].append_string("even") : builder[1].append_null();
      builder[2].get_elements().append_value(static_cast<std::int32_t>(n));
      builder[2].get_elements().append_value(std::int32_t{7});
      builder[2].end_list();
      builder.end_rows();
    }
    builder.flush(emit);
  });
}

std::vector<std::string> collect_rows(const Table& table) {
  std::vector<std::string> rows;
  table.collect([&](const RecordBatch& batch) {
    for (std::size_t row = 0; row < batch.row_count; ++row) {
      std::string& text = rows.emplace_back();
      for (std::size_t i = 0; i < batch.columns.size(); ++i)
        text +=
            (i == 0 ? "" : " ") + format_value(batch.columns[i], table.get_schema()[i].type, row);
    }
  });
  return rows;
}

TEST_CASE("a caller's batches form a table in rank order", "[ranks]") {
  std::vector<std::string> expected;
  for (std::int64_t n = 0; n < rows_per_rank * Workspace::get_world_size(); ++n)
    expected.push_back("[" + std::to_string(n) + ",7] " + (n % 2 == 0 ? "even" : "null"));
  const auto run = [&](Flow& flow) {
    const Table stored = make_numbers(flow).materialize();
    CHECK(collect_rows(stored.select({"pair", "parity"})) == expected);
    CHECK(collect_rows(stored.order_by({{"pair"}}).select({"pair", "parity"})) == expected);
    std::int64_t local_count = 0;
    stored.read_local([&](const RecordBatch& batch) {
      local_count += std::ssize(batch.columns[0].get_values<std::int64_t>());
    });
    CHECK(local_count == rows_per_rank);
  };
  CHECK(Workspace().run(TableJob{run}, {}) == 0);
}

TEST_CASE("table operations compose", "[ranks]") {
  const auto emit_group_size = [](const RecordBatch& group, const BatchConsumer& emit) {
    ColumnBuilder parity({TypeId::text}), size({TypeId::int64});
    parity.append_from(group.columns[1], 0);
    size.append_value(static_cast<std::int64_t>(group.row_count));
    emit({1, {parity.get_column(), size.get_column()}});
  };
  const auto run = [&](Flow& flow) {
    const Table numbers = make_numbers(flow).filter(parse_comparisons("n<2001"));
    const Table sizes =
        numbers.map_groups({"parity"}, parse_schema("parity:text,size:int64"), emit_group_size);
    const Table result = numbers.group_by({"parity"}, parse_aggregations("max(pair),sum(n)"))
                             .join(sizes, {{"parity"}}, JoinType::full);
    CHECK(collect_rows(result) == std::vector<std::string>{"even [2000,7] 1001000 1001",
                                                           "null [1999,7] 1000000 null",
                                                           "null null null 1000"});
  };
  CHECK(Workspace().run(TableJob{run}, {}) == 0);
}

TEST_CASE("a batch that does not match its schema is an error", "[ranks]") {
  const auto run = [](Flow& flow) {
    const auto emit_input = [](const RecordBatch& batch, const BatchConsumer& emit) {
      emit(batch);
    };
    make_numbers(flow).select({"n"}).map_batches(parse_schema("n:text"), emit_input).materialize();
  };
  Workspace workspace;
  CHECK(workspace.run(TableJob{run}, {}) == 1);
  CHECK_CONTAINS(Workspace::read_messages(), "does not have the layout of text");
}

}  // namespace table_test
