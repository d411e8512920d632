// Unusual or incorrect jobs that compile. Each must give the correct result or an error.
#include <faro/boost.hpp>
#include <faro/csv.hpp>
#include <faro/faro.hpp>

#include "support/catch.hpp"
#include "support/workspace.hpp"

namespace {

/// The base of three jobs that throw BadRecord inside `write`.
struct TextValueJob {
  using Value = faro::Text;
  void map(faro::Line line, auto& out) const { out.write("key", line.text); }
};
struct ParsingFoldJob : TextValueJob {
  static void combine(Value& /*accumulator*/, const Value& value) { faro::parse<int>(value); }
};
struct ParsingCombinerJob : TextValueJob {
  static void combine(std::string_view key, auto values, auto& out) {
    for (const std::string_view value : values)
      out.write(key, std::to_string(faro::parse<int>(value)));
  }
  static void reduce(std::string_view key, auto values, auto& out) {
    out.write(key, values.front());
  }
};
struct ParsingPartitionerJob : TextValueJob {
  static int partition(std::string_view /*key*/, std::string_view value, int /*partitions*/) {
    return faro::parse<int>(value);
  }
};

struct BufferingCombinerJob {
  using Value = int;
  int total = 0;

  void map(faro::Line /*line*/, auto& out) const { out.write("lines", 1); }
  void combine(std::string_view /*key*/, auto counts, auto& /*out*/) { total += faro::sum(counts); }
  void combine_cleanup(auto& out) const { out.write("lines", total); }
};

/// Relies on the order of the keys in a run.
struct FirstKeysJob {
  int reducers = 1;
  int key_count = 0;

  void combine(std::string_view key, auto /*values*/, auto& out) {
    if (key_count++ < 3) out.write(key);
  }
};

/// Writes a pointer to a variable that it then changes.
struct PointerValueJob {
  struct Number {
    int value = 0;
    void serialize(auto& ar, unsigned /*version*/) { ar& value; }
  };
  struct Pointer {
    Number* number = nullptr;
    void serialize(auto& ar, unsigned /*version*/) { ar& number; }
  };
  using Value = faro::Archived<Pointer>;
  using OutputValue = int;
  Number reused_number;

  void map(faro::Line line, auto& out) {
    reused_number.value = faro::parse<int>(line.text);
    out.write("sum", Pointer{&reused_number});
  }
  static int sum_and_free(auto pointers) {
    int sum = 0;
    for (const Pointer& pointer : pointers) sum += std::unique_ptr<Number>(pointer.number)->value;
    return sum;
  }
  static void combine(std::string_view key, auto pointers, auto& out) {
    Number sum{sum_and_free(pointers)};
    out.write(key, Pointer{&sum});
  }
  static void reduce(std::string_view key, auto pointers, auto& out) {
    out.write(key, sum_and_free(pointers));
  }
};

template <class T>
struct SingleRecordJob {
  static constexpr bool map_only = true;
  using Value = T;
  T value;

  void map(std::uint64_t first, std::uint64_t end, auto& out) const {
    if (first != end) out.write("it", value);
  }
  void drive(faro::Flow& flow) const { flow.write(*this, faro::Numbers{1, 0}); }
};

struct Tree {
  std::vector<Tree> children;
  void serialize(auto& ar, unsigned /*version*/) { ar& children; }
};

struct OptionalNumber {
  bool present = false;
  int number = 0;
  void serialize(auto& ar, unsigned /*version*/) {
    ar& present;
    if (present) ar& number;
  }
};

/// Counts the even and the odd lengths of lines, or with a key of no bytes, all lines.
template <class K>
struct CountByKeyJob {
  using Key = K;
  using Value = int;

  void map(faro::Line line, auto& out) const {
    Key key;
    if constexpr (std::same_as<Key, OptionalNumber>) key = {line.text.size() % 2 == 1, 7};
    out.write(key, 1);
  }
  static void combine(Value& accumulator, Value value) { accumulator += value; }
};

/// Each accumulator grows to 32 KiB at its first item. The job records the peak accumulator count.
struct LargeAccumulatorJob {
  struct Bins {
    std::shared_ptr<int> token;
    std::vector<std::int64_t> counts;
    void serialize(auto& ar, unsigned /*version*/) { ar& counts; }
  };
  using Key = std::int64_t;
  using Item = std::size_t;
  using Value = Bins;
  using OutputValue = std::int64_t;
  Key step = 1;
  std::shared_ptr<int> max_accumulator_count = std::make_shared<int>(0);

  void map(std::uint64_t first, std::uint64_t end, auto& out) const {
    for (; first < end; ++first) out.write(step * static_cast<Key>(first % 1000), first);
  }
  void combine(Bins& bins, Item item) const {
    bins.token = max_accumulator_count;
    *max_accumulator_count =
        std::max(*max_accumulator_count, static_cast<int>(max_accumulator_count.use_count()));
    bins.counts.resize(4096);
    ++bins.counts[item % 4096];
  }
  static void reduce(Key key, auto accumulators, auto& out) {
    std::int64_t count = 0;
    for (const Bins& bins : accumulators) count += faro::sum(bins.counts);
    out.write(key, count);
  }
  void drive(faro::Flow& flow) const { flow.write(*this, faro::Numbers{1000}); }
};

struct WideNumberJob {
  static constexpr bool map_only = true;
  using Key = std::uint64_t;
  using Value = float;
  faro::Csv input{.numbers = {0, 1}};

  void map(const faro::CsvRow& row, auto& out) const {
    out.write(row.number<Key>(0), row.number<Value>(1));
  }
};

struct ExcessReducersJob {
  int reducers = 100'001;
};

}  // namespace

TEST_CASE("a bad record that is detected inside a write is not skipped", "[ranks]") {
  Workspace workspace;
  std::string lines = "0\nx\n";
  while (lines.size() < 100'000) lines += "0\n";
  workspace.write("in", lines);
  const auto check_job_fails = [&](const auto& job) {
    CHECK(workspace.run(job, {"in", "-o", "out", "--skip-bad-records=9", "--memory=1M",
                              "--reducers=2"}) == 1);
    CHECK_CONTAINS(Workspace::read_messages(), "\"x\" is not an integer");
  };
  check_job_fails(ParsingFoldJob());
  check_job_fails(ParsingCombinerJob());
  check_job_fails(ParsingPartitionerJob());
}

TEST_CASE("a combiner that is used as the reducer is cleaned up", "[ranks]") {
  Workspace workspace;
  workspace.write("in", "a\nb\nc\n");
  CHECK(workspace.run(BufferingCombinerJob(), {"in", "-o", "out", "--reducers=1"}) == 0);
  CHECK(Workspace::read_concatenated("out") == "lines\t3\n");
}

TEST_CASE("a combiner with state, or with pointers in its values, is not run on pairs", "[ranks]") {
  Workspace workspace;
  workspace.write("in", "9\n9\n8\n8\n7\n7\n1\n1\n2\n2\n3\n3\n");
  CHECK(workspace.run(FirstKeysJob(), {"in", "-o", "first"}) == 0);
  CHECK(Workspace::read_concatenated("first") == "1\n2\n3\n");
  CHECK(workspace.run(PointerValueJob(), {"in", "-o", "sum"}) == 0);
  CHECK(Workspace::read_concatenated("sum") == "sum\t60\n");
}

TEST_CASE("a type without fixed columns is rejected as an output", "[ranks]") {
  Workspace workspace;
  CHECK(workspace.run(SingleRecordJob<Tree>(), {"none", "-o", "out"}) == 1);
  CHECK_CONTAINS(Workspace::read_messages(), "is recursive");
  CHECK(workspace.run(SingleRecordJob<OptionalNumber>{{true, 7}},
                      {"none", "-o", "out", "--format=hdf5"}) == 1);
  CHECK_CONTAINS(Workspace::read_messages(), "no fixed columns");
  CHECK(workspace.run(SingleRecordJob<OptionalNumber>{{true, 7}}, {"none", "-o", "out"}) == 0);
  CHECK(Workspace::read_concatenated("out") == "it\ttrue\t7\n");
}

TEST_CASE("a fold's keys may vary in their fields, or have none", "[ranks]") {
  Workspace workspace;
  workspace.write("in", "a\nbb\nccc\ndd\ne\n");
  CHECK(workspace.run(CountByKeyJob<OptionalNumber>(), {"in", "-o", "out"}) == 0);
  CHECK(Workspace::read_concatenated("out") == "false\t2\ntrue\t7\t3\n");
  CHECK(workspace.run(CountByKeyJob<faro::NullWritable>(), {"in", "-o", "all"}) == 0);
  CHECK(Workspace::read_concatenated("all") == "5\n");
}

TEST_CASE("accumulators that are much larger than their items stay within the budget") {
  for (const std::int64_t step : {1, -1}) {  // Keys that index an array, and keys that are hashed.
    Workspace workspace;
    const LargeAccumulatorJob job{step};
    CHECK(workspace.run(job, {"none", "-o", "out", "--memory=16M"}) == 0);
    CHECK(*job.max_accumulator_count <
          (4 << 20) / (32 << 10) + 16);  // A quarter of the budget, plus 16.
    std::string expected;
    for (std::int64_t i = 0; i < 1000; ++i)
      expected += std::to_string(step > 0 ? i : i - 999) + "\t1\n";
    CHECK(Workspace::read_concatenated("out") == expected);
  }
}

TEST_CASE("a char inside a pair prints as a character", "[ranks]") {
  Workspace workspace;
  CHECK(workspace.run(SingleRecordJob<std::pair<char, std::int8_t>>{{'A', 65}},
                      {"none", "-o", "out"}) == 0);
  CHECK(Workspace::read_concatenated("out") == "it\tA\t65\n");
}

TEST_CASE("CSV numbers are accepted exactly within the range of their types", "[ranks]") {
  Workspace workspace;
  workspace.write("in", "18446744073709551615,3.4028235e38\n");
  CHECK(workspace.run(WideNumberJob(), {"in", "-o", "out"}) == 0);
  CHECK(Workspace::read_concatenated("out") == "18446744073709551615\t3.4028235E38\n");
  workspace.write("in", "1,1e300\n");
  CHECK(workspace.run(WideNumberJob(), {"in", "-o", "other"}) == 1);
  CHECK_CONTAINS(Workspace::read_messages(), "is out of range");
}

TEST_CASE("a job's reducer count has the same limit as --reducers", "[ranks]") {
  Workspace workspace;
  workspace.write("in", "a\n");
  CHECK(workspace.run(ExcessReducersJob(), {"in", "-o", "out"}) == 1);
  CHECK_CONTAINS(Workspace::read_messages(), "from 1 to 100000");
}
