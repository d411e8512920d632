// Random delays in the mapper change which rank runs which task, but must not change the records.
#include <faro/faro.hpp>

#include <csignal>
#include <thread>

#include "codec/compressed_samples.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"
#include "support/report.hpp"

namespace stealing_test {

using faro::Text;

constexpr std::uint64_t record_count = 3000;
constexpr std::uint64_t key_count = 13;

/// Delays the mapper in a random sixth of the input, for about 60 ms in total.
struct Delays {
  std::uint64_t first_index = 0;
  std::uint64_t end_index = 0;
  std::optional<std::uint64_t> stop_index{};  ///< Of the record at which the job is stopped.

  static Delays pick(Random& random) {
    const std::uint64_t first_index = random.next_below(record_count - record_count / 6);
    return {first_index, first_index + record_count / 6};
  }

  void apply(std::uint64_t index) const {
    if (index == stop_index) std::raise(SIGUSR1);
    if (index >= first_index && index < end_index && index % 10 == 0)
      std::this_thread::sleep_for(std::chrono::microseconds(1200));
  }
};

Delays delays;

/// Each line starts with its index. The padding makes the input large enough for many tasks.
std::string generate_input() {
  std::string text;
  for (std::uint64_t index = 0; index < record_count; ++index)
    text += std::to_string(index) + '\t' + std::string(150, 'x') + '\n';
  return text;
}

std::uint64_t parse_index_with_delay(std::string_view text) {
  const auto index = faro::parse<std::uint64_t>(text);
  delays.apply(index);
  return index;
}

/// The sum of these values depends on how they are grouped.
double compute_value(std::uint64_t index) { return std::sin(static_cast<double>(index)) * 1e9 / 7; }

struct ListIndicesJob {
  using Key = std::uint64_t;
  using Value = std::uint64_t;
  using OutputValue = Text;
  faro::KeyValueLines input;

  static void map(std::string_view key, std::string_view /*padding*/, auto& out) {
    const std::uint64_t index = parse_index_with_delay(key);
    out.write(index % key_count, index);
  }
  static void reduce(Key key, auto indices, auto& out) {
    Text list;
    for (const Value index : indices) list += std::to_string(index) + ' ';
    out.write(key, list);
  }

  static Text format_expected() {
    Text output;
    for (Key key = 0; key < key_count; ++key) {
      output += std::to_string(key) + '\t';
      for (Value index = key; index < record_count; index += key_count)
        output += std::to_string(index) + ' ';
      output += '\n';
    }
    return output;
  }
};

struct NumbersJob : ListIndicesJob {
  static constexpr auto arguments = "";

  static void map(std::uint64_t first, std::uint64_t end, auto& out) {
    for (std::uint64_t index = first; index < end; ++index) {
      delays.apply(index);
      out.write(index % key_count, index);
    }
  }
  void drive(faro::Flow& flow) const { flow.write(*this, faro::Numbers{record_count}); }
};

struct CountJob {
  using Key = std::uint64_t;
  using Value = std::uint64_t;
  faro::KeyValueLines input;

  static void map(std::string_view key, std::string_view /*padding*/, auto& out) {
    out.write(parse_index_with_delay(key) % 2, 1);
  }
  static void combine(Value& sum, Value count) { sum += count; }
};

struct SumDoublesJob {
  using Key = std::uint64_t;
  using Value = double;
  faro::KeyValueLines input;

  static void map(std::string_view key, std::string_view /*padding*/, auto& out) {
    const std::uint64_t index = parse_index_with_delay(key);
    out.write(index % key_count, compute_value(index));
  }
  static void combine(double& sum, double value) { sum += value; }
};

template <bool MapOnly>
struct MakeValuesJob {
  static constexpr bool map_only = MapOnly;
  using Key = std::uint64_t;
  using Value = double;
  faro::KeyValueLines input;

  static void map(std::string_view key, std::string_view /*padding*/, auto& out) {
    const std::uint64_t index = parse_index_with_delay(key);
    out.write(index, compute_value(index));
  }
};

struct FoldValuesJob {
  using Key = std::uint64_t;
  using Value = double;

  static void map(Key index, double value, auto& out) { out.write(index % key_count, value); }
  static void combine(double& sum, double value) { sum += value; }
};

/// Combines in the mapper, so its records show the boundaries of its tasks.
struct SumInMapperJob {
  using Key = std::uint64_t;
  using Value = double;
  double sum = 0;

  void map(Key /*index*/, double value, auto& /*out*/) { sum += value; }
  void map_cleanup(auto& out) const { out.write(0, sum); }
};

template <class FirstStage, class SecondStage>
struct Pipeline {
  void drive(faro::Flow& flow) const {
    flow.write(SecondStage(), flow.run(FirstStage(), flow.inputs()));
  }
};

struct NamedOutputsJob {
  static constexpr bool map_only = true;
  using Key = std::uint64_t;
  faro::KeyValueLines input;

  static void map(std::string_view key, std::string_view /*padding*/, auto& out) {
    const std::uint64_t index = parse_index_with_delay(key);
    out.write(index, faro::null);
    out.to(index % 2 == 0 ? "even" : "odd").write(index, faro::null);
  }

  static Text format_expected() {
    std::array<Text, 3> outputs;  // In the order of their names: even, odd, part.
    for (std::uint64_t index = 0; index < record_count; ++index) {
      outputs.at(index % 2) += std::to_string(index) + '\n';
      outputs[2] += std::to_string(index) + '\n';
    }
    return outputs[0] + outputs[1] + outputs[2];
  }
};

class Experiment {
 public:
  explicit Experiment(Workspace::Arguments arguments) : arguments_(std::move(arguments)) {
    const std::string text = generate_input();
    workspace_.write("in.txt", text);
    workspace_.write("in.gz", encode_gzip_member(text, 0));
    arguments_.insert(arguments_.end(), {"-o", "out", "--overwrite", "--quiet"});
  }

  /// Checks that every run gives the records of the first, and returns those.
  template <class Job>
  Text repeat_job(int run_count, bool expects_steals = true) {
    Text first_output;
    int stealing_run_count = 0;
    for (int run = 0; run < run_count; ++run) {
      delays = Delays::pick(random_);
      const int status = workspace_.run(Job(), arguments_);
      INFO("run " << run << '\n' << Workspace::read_messages());
      CHECK(status == 0);
      if (run == 0) first_output = Workspace::read_concatenated("out");
      CHECK((Workspace::read_concatenated("out") == first_output));
      if (count_ranks_with("steals") > 0) ++stealing_run_count;
    }
    CHECK((expects_steals ? 2 * stealing_run_count >= run_count : stealing_run_count == 0));
    return first_output;
  }

  /// Stops the job among the delayed records, and resumes it on a random number of ranks.
  template <class Job>
  Text stop_and_resume_job() {
    delays = Delays::pick(random_);
    delays.stop_index = delays.first_index + random_.next_below(record_count / 6);
    int status = workspace_.run(Job(), arguments_);
    delays = Delays::pick(random_);
    if (status == 75)
      status = workspace_.run(Job(), arguments_, 1 + static_cast<int>(random_.next_below(3)));
    INFO(Workspace::read_messages());
    CHECK(status == 0);
    return Workspace::read_concatenated("out");
  }

 private:
  Workspace workspace_;
  Workspace::Arguments arguments_;
  Random random_{1};
};

TEST_CASE("stealing: a reducer receives values in input order", "[.][stealing]") {
  const Text expected = ListIndicesJob::format_expected();
  CHECK((Experiment({"in.txt"}).repeat_job<ListIndicesJob>(50) == expected));
  CHECK((Experiment({"in.gz"}).repeat_job<ListIndicesJob>(6) == expected));
  CHECK((Experiment({}).repeat_job<NumbersJob>(6) == expected));
}

TEST_CASE("stealing: a fold over doubles gives the same bits", "[.][stealing]") {
  Experiment({"in.txt"}).repeat_job<SumDoublesJob>(50);
  Experiment({"in.gz"}).repeat_job<SumDoublesJob>(6);
}

TEST_CASE("stealing: a fold over integers counts each record once", "[.][stealing]") {
  for (const char* path : {"in.txt", "in.gz"})
    CHECK(Experiment({path}).repeat_job<CountJob>(6) == "0\t1500\n1\t1500\n");
}

TEST_CASE("stealing: a later stage gives the same bits", "[.][stealing]") {
  Experiment experiment({"in.txt"});
  experiment.repeat_job<Pipeline<MakeValuesJob<true>, FoldValuesJob>>(8);
  experiment.repeat_job<Pipeline<MakeValuesJob<false>, FoldValuesJob>>(8);
  experiment.repeat_job<Pipeline<MakeValuesJob<true>, SumInMapperJob>>(4);
}

TEST_CASE("stealing: a map-only job's files are numbered in input order", "[.][stealing]") {
  for (const char* path : {"in.txt", "in.gz"}) {
    CHECK(
        (Experiment({path}).repeat_job<NamedOutputsJob>(6) == NamedOutputsJob::format_expected()));
  }
}

TEST_CASE("stealing: a stopped job resumes on another number of ranks", "[.][stealing]") {
  for (const char* path : {"in.txt", "in.gz"}) {
    Experiment experiment({path, "--checkpoint", "saved"});
    for (int run = 0; run < 4; ++run) {
      CHECK(
          (experiment.stop_and_resume_job<ListIndicesJob>() == ListIndicesJob::format_expected()));
      CHECK((experiment.stop_and_resume_job<NamedOutputsJob>() ==
             NamedOutputsJob::format_expected()));
    }
  }
}

TEST_CASE("stealing: --schedule static steals nothing", "[.][stealing]") {
  for (const char* path : {"in.txt", "in.gz"}) {
    CHECK((Experiment({path, "--schedule", "static"}).repeat_job<ListIndicesJob>(2, false) ==
           ListIndicesJob::format_expected()));
  }
}

/// Partition 0 gets most of the records. Each reducer writes the rank that runs it.
struct SkewedPartitionsJob {
  static constexpr auto arguments = "";
  using Key = std::uint64_t;
  using Value = std::uint64_t;

  static void map(std::uint64_t first, std::uint64_t end, auto& out) {
    for (std::uint64_t index = first; index < end; ++index)
      out.write(index % 20 < 6 ? index % 20 : 0, index);
  }
  static int partition(Key key, Value /*index*/, int /*partition_count*/) {
    return static_cast<int>(key);
  }
  static void reduce(Key key, auto /*indices*/, auto& out) {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    out.write(key, static_cast<Value>(rank));
  }
  void drive(faro::Flow& flow) const { flow.write(*this, faro::Numbers{20'000}); }
};

TEST_CASE("partitions are assigned to ranks by weight", "[.][stealing]") {
  Workspace workspace;
  CHECK(workspace.run(SkewedPartitionsJob(), {"-o", "out", "--reducers", "6"}, 2) == 0);
  CHECK(Workspace::read_concatenated("out") == "0\t0\n1\t1\n2\t1\n3\t1\n4\t1\n5\t1\n");
}

}  // namespace stealing_test
