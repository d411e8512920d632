// The parts of the programming model that no bundled job uses.
#include <faro/boost.hpp>
#include <faro/faro.hpp>
#include <faro/hdf5_rows.hpp>
#include <faro/sequence_files.hpp>

#include <boost/serialization/shared_ptr.hpp>
#include <boost/serialization/string.hpp>
#include <numeric>
#include <set>

#include "formats/hdf5/result_reader.hpp"
#include "support/catch.hpp"
#include "support/workspace.hpp"

namespace {

using faro::Text;
using StringMap = std::map<std::string, std::string>;

std::string read_hdf5_as_text(const std::string& path) {
  std::string text;
  faro::hdf5::print_result(path, [&](std::string_view chunk) { text += chunk; });
  return text;
}

struct ListNode {
  std::string word;
  std::shared_ptr<ListNode> next;

  void serialize(auto& ar, unsigned /*version*/) { ar& word& next; }
  void print(faro::Printer& out) const { out << word << '>' << next->word; }
};

struct LinkedListJob {
  using Value = faro::Archived<ListNode>;
  ListNode reused{"", std::make_shared<ListNode>()};

  void map(faro::Line line, auto& out) {
    for (std::string_view word : faro::words(line.text)) {
      reused.word = word;
      reused.next->word = line.text;
      out.write(word.substr(0, 1), reused);
    }
  }
};

struct HooksJob {
  using Value = int;
  faro::SideFile stop_words;
  int bonus = 0;
  std::set<std::string_view> stop_word_set;

  void parameters(faro::Parameters& parameters) {
    parameters.require("stop", stop_words, "Words to exclude");
    parameters.add("bonus", bonus, "Added to each count");
  }
  void map_setup(auto& /*out*/) {
    for (const std::string_view word : stop_words.lines()) stop_word_set.insert(word);
  }
  void map(faro::Line line, auto& out) {
    if (!stop_word_set.contains(line.text)) out.write(line.text, 1);
    ++out.counter("lines seen");
  }
  void map_cleanup(auto& out) {
    if (out.task() == 0) out.write("from cleanup", 1);
  }
  void reduce_setup(auto& out) { out.write("begin", out.task()); }
  void reduce(std::string_view key, auto values, auto& out) {
    out.write(key, std::accumulate(values.begin(), values.end(), bonus));
  }
  void reduce_cleanup(auto& out) { out.write("end", out.partitions()); }
};

struct NamedOutputJob {
  static constexpr faro::NamedOutput<std::int64_t, Text> offsets{"offsets", faro::Format::seq};
  static constexpr faro::NamedOutput<Text, double> unused{"unused"};

  void map(faro::Line line, auto& out) {
    out.to(unused);
    out.to(offsets).write(line.offset, line.text);
    out.write(line.text, faro::null);
  }
  void reduce(std::string_view key, auto /*values*/, auto& out) {
    out.to(key).write(key, faro::null);
  }
};

struct ReadOffsetsJob {
  static constexpr bool map_only = true;
  using Key = std::int64_t;
  using Value = Text;
  faro::SequenceFiles<Key, Value> input;
};

struct ManyOutputsJob {
  static constexpr bool map_only = true;
  static constexpr bool lazy_output = true;
  using Value = std::uint64_t;
  std::uint64_t output_count = 0;

  void map(std::uint64_t first, std::uint64_t end, auto& out) const {
    for (std::uint64_t i = first; i < end; ++i)
      out.to(std::to_string(i % output_count)).write("row", i);
  }
  void drive(faro::Flow& flow) const { flow.write(*this, faro::Numbers{3 * output_count}); }
};

struct AllTypesRecord {
  Text name;
  faro::ArrayWritable<faro::ArrayWritable<float>> grid;
  faro::MapWritable<Text, bool> flags;
  std::optional<std::pair<std::int8_t, faro::BytesWritable>> extra;
  faro::ArrayWritable<faro::AnyWritable> mixed;

  void serialize(auto& ar, unsigned /*version*/) {
    ar& faro::field("key", name) & faro::field("grid", grid) &
        flags& extra& faro::field("mixed", mixed);
  }
};

struct WriteAllTypesJob {
  using Key = std::uint64_t;
  using Value = AllTypesRecord;

  void map(std::uint64_t first, std::uint64_t end, auto& out) const {
    for (std::uint64_t i = first; i < end; ++i) {
      AllTypesRecord record{Text(i % 5, 'n'),
                            {{0.5F}, {}},
                            {{std::to_string(i), i % 2 == 0}},
                            {},
                            {1.5, Text("x"), faro::null}};
      if (i % 3 == 0) record.extra = {-7, {"\xFF"}};
      record.mixed.resize(i % 4);
      out.write(i, record);
      if (i % 100 == 0) out.to(i == 0 ? "output" : (i == 100 ? "a" : "a/key")).write(i, record);
    }
  }
  void drive(faro::Flow& flow) const { flow.write(*this, faro::Numbers{3000}); }
};

struct ReadHdf5Job {
  static constexpr bool map_only = true;
  using Key = std::uint16_t;
  using Value = Text;
  faro::Hdf5Rows<Key, Text> input{{"output/key", "output/key_2"}};
};

/// Looks up words in a table, which may or may not be partitioned already.
struct LookupJob {
  bool sorted_table = false;

  struct Table {
    using Value = Text;
    faro::KeyValueLines input;
  };
  struct UnsortedTable : Table {
    static constexpr bool map_only = true;
  };
  struct Match {
    using OutputValue = Text;
    void reduce(std::string_view word, auto occurrences, auto definitions, auto& out) {
      out.write(word, occurrences.empty()
                          ? "unused"
                          : (definitions.empty() ? "unknown" : definitions.front()));
    }
  };

  void drive(faro::Flow& flow) const {
    const faro::Files source{{"table"}};
    const auto table = sorted_table ? flow.run(Table(), source) : flow.run(UnsortedTable(), source);
    if (flow.collect(table).size() != 3 || flow.counter("map input records") != 3)
      throw faro::Error("the table must have 3 records");
    flow.write(Match(), flow.inputs(), faro::beside(table));
  }
};

struct FailingJob {
  using Value = int;
  std::string failing_function;

  void map(faro::Line line, auto& out) const {
    if (line.text == "last" && failing_function == "map")
      throw std::logic_error("injected failure");
    out.write(line.text, 1);
  }
  int partition(std::string_view /*key*/, int /*value*/, int partitions) const {
    return failing_function == "partition" ? partitions : partitions - 1;
  }
  bool less(std::string_view a, std::string_view b) const { return a < b; }
  void reduce(std::string_view key, auto /*values*/, auto& out) const {
    if (failing_function == "reduce") throw faro::Error("injected failure");
    out.write(key, 1);
  }
};

}  // namespace

TEST_CASE("a Boost-serialized value is shuffled, even from one reused variable", "[ranks]") {
  Workspace workspace;
  workspace.write("in", "ab b\nac\n");
  CHECK(workspace.run(LinkedListJob(), {"in", "-o", "out"}) == 0);
  CHECK(Workspace::read_concatenated("out") == "a\tab>ab b\na\tac>ac\nb\tb>ab b\n");
  CHECK(workspace.run(LinkedListJob(), {"in", "-o", "h5", "--format", "hdf5"}) == 0);
  CHECK(read_hdf5_as_text("h5/result.h5") == Workspace::read_concatenated("out"));
}

TEST_CASE("hooks, counters, parameters and side files work together", "[ranks]") {
  Workspace workspace;
  workspace.write("in", "x\nthe\nx\na\n");
  workspace.write("stop", "the\r\na\r\n");
  CHECK(workspace.run(HooksJob(), {"in", "-o", "out", "--reducers", "1", "-D", "stop=stop",
                                   "-Dbonus=10"}) == 0);
  CHECK(Workspace::read_concatenated("out") == "begin\t0\nfrom cleanup\t11\nx\t12\nend\t1\n");
  CHECK_CONTAINS(Workspace::read("out/_logs/report.json"), "\"lines seen\": 4");
  CHECK(workspace.run(HooksJob(), {"in", "-o", "other"}) == 2);
  CHECK_CONTAINS(Workspace::read_messages(), "-D stop is required");
  CHECK(workspace.run(HooksJob(), {"in", "-o", "other", "-D", "stop=stop", "-D", "bonus=x"}) == 2);
  CHECK_CONTAINS(Workspace::read_messages(), "bonus: \"x\" is not an integer");
}

TEST_CASE("named outputs have their own types, and stay inside the result", "[ranks]") {
  Workspace workspace;
  workspace.write("in", "a/b\n../up\n_SUCCESS\npart\n");
  CHECK(workspace.run(NamedOutputJob(), {"in", "-o", "out", "--reducers", "1"}) == 0);
  StringMap files = Workspace::read_files("out");
  std::erase_if(files, [](const auto& file) { return file.first.starts_with("offsets-m-"); });
  CHECK(files == StringMap{{"a/b-r-00000", "a/b\n"},
                           {"%2E./up-r-00000", "../up\n"},
                           {"%5FSUCCESS-r-00000", "_SUCCESS\n"},
                           {"%70art-r-00000", "part\n"},
                           {"part-r-00000", ""}});
  CHECK(workspace.run(ReadOffsetsJob(), {"out/offsets-m-*", "-o", "back"}) == 0);
  CHECK(Workspace::read_concatenated("back") == "0\ta/b\n4\t../up\n10\t_SUCCESS\n19\tpart\n");
  CHECK(workspace.run(NamedOutputJob(), {"in", "-o", "out", "--overwrite"}) == 0);
}

TEST_CASE("50,000 named outputs need few open files", "[names]") {
  Workspace workspace;
  CHECK(workspace.run(ManyOutputsJob{50'000}, {"none", "-o", "out", "--memory", "64M"}) == 0);
  const StringMap files = Workspace::read_files("out");
  CHECK(files.size() == 50'000);
  CHECK(files.at("49999-m-00000") == "row\t49999\nrow\t99999\nrow\t149999\n");
}

TEST_CASE("every kind of Writable round-trips through HDF5", "[ranks]") {
  Workspace workspace;
  CHECK(workspace.run(WriteAllTypesJob(), {"none", "-o", "text"}) == 0);
  for (const char* option :
       {"--hdf5-strings=offsets", "--hdf5-strings=fixed", "--compress=gzip", "--memory=1M"}) {
    CHECK(workspace.run(WriteAllTypesJob(),
                        {"none", "-o", "h5", "--overwrite", "--format", "hdf5", option}) == 0);
    INFO(option << ": " << Workspace::read_messages());
    CHECK((read_hdf5_as_text("h5/result.h5") == Workspace::read_concatenated("text")));
    CHECK(workspace.run(ReadHdf5Job(), {"h5", "-o", "back", "--overwrite"}) == 0);
    CHECK(Workspace::read_concatenated("back").ends_with("2998\tnnn\n2999\tnnnn\n"));
  }
  CHECK(workspace.run(WriteAllTypesJob(), {"none", "-o", "seq", "--format", "seq"}) == 2);
  CHECK_CONTAINS(Workspace::read_messages(), "this output has uint64_t");
}

TEST_CASE("a dataset beside a reducer is shuffled only if it must be", "[ranks]") {
  Workspace workspace;
  workspace.write("table", "z\tlast\nm\tmiddle\na\tfirst\n");
  workspace.write("in", "z\nq\na\nz\n");
  for (const bool sorted : {false, true}) {
    CHECK(workspace.run(LookupJob{sorted}, {"in", "-o", "out", "--overwrite", "--reducers", "4"}) ==
          0);
    CHECK(Workspace::read_concatenated("out") == "a\tfirst\nm\tunused\nq\tunknown\nz\tlast\n");
    CHECK_CONTAINS(Workspace::read("out/_logs/report.json"),
                   sorted ? "\"map input records\": 7" : "\"map input records\": 10");
  }
}

TEST_CASE("an exception on one rank prints one message, and leaves no output", "[ranks]") {
  Workspace workspace;
  workspace.write("in", "first\nsecond\nthird\nlast\n");
  for (const auto& [failing_function, message] :
       StringMap{{"map", "injected failure"},
                 {"reduce", "injected failure"},
                 {"partition", "partitioner returned 4"}}) {
    CHECK(workspace.run(FailingJob{failing_function},
                        {"in", "-o", "out", "--quiet", "--reducers", "4"}) == 1);
    const std::string messages = Workspace::read_messages();
    CHECK_CONTAINS(messages, message);
    CHECK(std::count(messages.begin(), messages.end(), '\n') == 1);
    CHECK(!std::filesystem::exists("out"));
  }
  CHECK(workspace.run(FailingJob(),
                      {"in", "-o", "out", "--partitioner", "hash", "--reducers", "2"}) == 2);
  CHECK_CONTAINS(Workspace::read_messages(), "different reducers");
}
