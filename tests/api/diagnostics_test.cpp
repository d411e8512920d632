// What a job reports about its options, its input and its combiner.
#include <faro/faro.hpp>

#include "support/catch.hpp"
#include "support/report.hpp"
#include "util/file.hpp"

namespace diagnostics_test {

struct CopyLinesJob {
  static constexpr bool map_only = true;

  static void map(faro::Line line, auto& out) { out.write(line.text, faro::null); }
};

TEST_CASE("an option that the job does not use is a usage error", "[ranks]") {
  Workspace workspace;
  workspace.write("in", "a,b\n");
  for (const auto& [option, value] :
       {std::pair("--separator", ","), {"--skip-footer", "1"}, {"--reducers", "2"}}) {
    CHECK(workspace.run(CopyLinesJob(), {"in", "-o", "out", option, value}) == 2);
    CHECK_CONTAINS(Workspace::read_messages(), std::string(option) + " has no effect on this job");
    CHECK(!std::filesystem::exists("out"));
  }
  CHECK(workspace.run(CopyLinesJob(), {"in", "-o", "out", "--encoding", "latin1"}) == 0);
}

/// Each byte is a record. The reader neither catches BadRecord nor has a RecordLocator.
struct ByteRecords {
  static void read(faro::Split& split, auto&& map) {
    const std::unique_ptr<faro::ByteSource> bytes = split.open(0);
    for (std::string record(1, ' '); bytes->fill(record.data(), 1) == 1;) map(record);
  }
};

struct ParseDigitsJob {
  static constexpr bool map_only = true;
  using Key = int;
  ByteRecords input;

  static void map(std::string_view digit, auto& out) {
    out.write(faro::parse<int>(digit), faro::null);
  }
};

TEST_CASE("bad records of a user's reader can be skipped", "[ranks]") {
  Workspace workspace;
  workspace.write("in", "1x2y3");
  CHECK(workspace.run(ParseDigitsJob(), {"in", "-o", "out"}) == 1);
  CHECK_CONTAINS(Workspace::read_messages(), "in, record 2: ");
  CHECK(workspace.run(ParseDigitsJob(), {"in", "-o", "out", "--skip-bad-records", "1"}) == 1);
  CHECK_CONTAINS(Workspace::read_messages(), "in, record 4: ");
  CHECK(workspace.run(ParseDigitsJob(), {"in", "-o", "out", "--skip-bad-records", "2"}) == 0);
  CHECK(Workspace::read_concatenated("out") == "1\n2\n3\n");
}

/// Replaces its input with a file of the same size and modification time.
struct ReplaceInputJob : CopyLinesJob {
  static void map(faro::Line line, auto& /*out*/) {
    if (line.offset != 0) return;
    faro::File::create("replacement").write_at(0, "new\n");
    std::filesystem::last_write_time("replacement", std::filesystem::last_write_time("in"));
    std::filesystem::rename("replacement", "in");
  }
};

TEST_CASE("an input that is replaced during the run is an error", "[ranks]") {
  Workspace workspace;
  workspace.write("in", "old\n");
  CHECK(workspace.run(ReplaceInputJob(), {"in", "-o", "out"}) == 1);
  CHECK_CONTAINS(Workspace::read_messages(), "in was replaced or modified while the job ran");
  CHECK(!std::filesystem::exists("out/_SUCCESS"));
}

TEST_CASE("the summary counts hidden files", "[ranks]") {
  Workspace workspace;
  for (const char* name : {"in/visible", "in/.hidden", "in/_hidden"}) workspace.write(name, "a\n");
  CHECK(workspace.run(CopyLinesJob(), {"in", "-o", "out"}) == 0);
  CHECK(Workspace::read_concatenated("out") == "a\n");
  CHECK_CONTAINS(Workspace::read_messages(), "hidden files skipped");
  CHECK(read_job_report()["counters"]["hidden files skipped"] == 2);
}

struct UncombinedJob {
  using Value = std::int64_t;

  static void map(faro::Line line, auto& out) { out.write(line.text, 1); }
};

struct FoldingJob : UncombinedJob {
  static void combine(Value& sum, Value count) { sum += count; }
};

struct PairwiseJob : UncombinedJob {
  static void combine(std::string_view key, auto counts, auto& out) {
    out.write(key, faro::sum(counts));
  }
};

struct PartitionedJob : PairwiseJob {
  static int partition(std::string_view /*key*/, Value /*count*/, int /*partition_count*/) {
    return 0;
  }
};

struct StatefulCombinerJob : UncombinedJob {
  int call_count = 0;

  void combine(std::string_view key, auto counts, auto& out) {
    ++call_count;
    out.write(key, faro::sum(counts));
  }
};

struct AllocatingCombinerJob : UncombinedJob {
  std::vector<int> call_counts{0};

  void combine(std::string_view key, auto counts, auto& out) {
    ++call_counts[0];
    out.write(key, faro::sum(counts));
  }
};

struct TextCombinerJob {
  using Value = faro::Text;

  static void map(faro::Line line, auto& out) { out.write(line.text, line.text); }
  static void combine(std::string_view key, auto values, auto& out) {
    out.write(key, values.front());
  }
};

template <class Job>
void check_combine_strategy(const std::string& strategy, const std::string& slow_reason = "") {
  Workspace workspace;
  workspace.write("in", "a\nb\na\n");
  CHECK(workspace.run(Job(), {"in", "-o", "out"}) == 0);
  CHECK(read_job_report()["stages"][0]["combine_strategy"] == strategy);
  const std::string summary = Workspace::read_messages();
  CHECK((summary.find("slower than a fold") == std::string::npos) == slow_reason.empty());
  CHECK_CONTAINS(summary, slow_reason);
}

TEST_CASE("the report names the combine strategy, and the summary explains a slow one", "[ranks]") {
  check_combine_strategy<UncombinedJob>("none");
  check_combine_strategy<FoldingJob>("fold");
  check_combine_strategy<PairwiseJob>("pairwise");
  check_combine_strategy<PartitionedJob>("sorted runs", "declares `partition`");
  check_combine_strategy<StatefulCombinerJob>("pairwise");
  check_combine_strategy<AllocatingCombinerJob>("sorted runs", "`combine` is not const or static");
  check_combine_strategy<TextCombinerJob>("sorted runs", "`Value` does not have a fixed size");
}

}  // namespace diagnostics_test
