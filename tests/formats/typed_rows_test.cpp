#include <faro/faro.hpp>
#include <faro/json_lines.hpp>
#include <faro/parquet_rows.hpp>

#include "support/catch.hpp"
#include "support/workspace.hpp"

namespace {

struct VisitUser {
  std::uint64_t id = 0;
  std::optional<faro::Text> name;

  void serialize(auto& ar, unsigned /*version*/) {
    ar& faro::field("id", id) & faro::field("name", name);
  }
};

struct VisitRow {
  VisitUser user;
  float seconds = 0;
  std::vector<std::optional<std::int16_t>> codes;

  void serialize(auto& ar, unsigned /*version*/) {
    ar& faro::field("user", user) & faro::field("seconds", seconds) & faro::field("codes", codes);
  }
};

template <template <class> class Reader>
struct CopyVisits {
  static constexpr bool map_only = true;
  using Key = faro::NullWritable;
  using Value = VisitRow;
  Reader<VisitRow> input;
  std::uint64_t rejected_id = 0;

  void map(const VisitRow& visit, auto& out) const {
    if (visit.user.id == rejected_id) throw faro::BadRecord("the id is reserved");
    out.write(faro::null, visit);
  }
};

constexpr std::string_view visit_lines =
    R"({"user":{"id":18446744073709551615,"name":"Zoë"},"seconds":0.5,"codes":[1,null,-3]})"
    "\n"
    R"({"user":{"id":2,"name":null},"seconds":2.0,"codes":[]})"
    "\n";

TEST_CASE("JsonLines reads the named members into a struct", "[ranks]") {
  Workspace workspace;
  workspace.write("in", std::string(visit_lines) +
                            R"({"codes":[7],"other":{"a":[]},"user.id":"3","seconds":1})");
  CopyVisits<faro::JsonLines> job;
  REQUIRE(workspace.run(job, {"in", "--format", "jsonl", "--split-size", "40", "-o", "out"}) == 0);
  CHECK(Workspace::read_concatenated("out") ==
        std::string(visit_lines) + R"({"user":{"id":3,"name":null},"seconds":1.0,"codes":[7]})" +
            '\n');

  job.rejected_id = 2;
  CHECK(workspace.run(job, {"in", "-o", "rejected"}) == 1);
  CHECK_CONTAINS(Workspace::read_messages(), "in, line 2: the id is reserved");
}

TEST_CASE("JsonLines rejects a null unless the field is optional") {
  Workspace workspace;
  workspace.write("in", std::string(visit_lines) + R"({"user":{"id":3},"codes":[]})");
  CHECK(workspace.run(CopyVisits<faro::JsonLines>(), {"in", "-o", "out"}) == 1);
  CHECK_CONTAINS(Workspace::read_messages(), "in, line 3: column \"seconds\" is missing");
  CHECK(workspace.run(CopyVisits<faro::JsonLines>(),
                      {"in", "--skip-bad-records", "1", "-o", "out"}) == 0);
}

TEST_CASE("ParquetRows reads the structs that a job has written", "[ranks]") {
  Workspace workspace;
  workspace.write("in", visit_lines);
  const int status =
      workspace.run(CopyVisits<faro::JsonLines>(), {"in", "--format", "parquet", "-o", "table"});
  if (Workspace::read_messages().find("Parquet requires Apache Arrow") != std::string::npos) return;
  REQUIRE(status == 0);

  CopyVisits<faro::ParquetRows> job;
  REQUIRE(workspace.run(job, {"table", "--format", "jsonl", "-o", "out"}) == 0);
  CHECK(Workspace::read_concatenated("out") == visit_lines);

  job.rejected_id = 18446744073709551615U;
  CHECK(workspace.run(job, {"table", "-o", "rejected"}) == 1);
  CHECK_CONTAINS(Workspace::read_messages(), ".parquet, row 1: the id is reserved");
}

}  // namespace
