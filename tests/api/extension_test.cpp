// An input format, an output format and a source that are defined outside the engine.
#include <faro/faro.hpp>

#include <faro/session.hpp>

#include "api/session_engine.hpp"
#include "io/file_sink.hpp"
#include "support/catch.hpp"
#include "support/report.hpp"

namespace extension_test {

/// The first byte of a file is its delimiter, and the rest is words that end with that byte.
struct DelimitedWords {
  static constexpr bool splittable = true;

  static void inspect(faro::InputFiles& files) {
    for (std::size_t index = 0; index < files.size(); ++index) {
      std::string delimiter(1, ' ');
      files.open(index)->open(0)->fill(delimiter.data(), 1);
      files.set_metadata(index, delimiter);
    }
    files.note("inspected " + std::to_string(files.size()) + " files");
  }

  /// A word belongs to the split that holds the delimiter before it.
  static void read(faro::Split& split, auto&& map) {
    const std::unique_ptr<faro::ByteSource> bytes = split.open(split.begin);
    std::optional<std::string> word;
    char byte = 0;
    for (std::uint64_t offset = split.begin; bytes->fill(&byte, 1) == 1; ++offset) {
      if (byte != split.metadata.front()) {
        if (word) *word += byte;
        continue;
      }
      if (word) map(*word);
      if (offset >= split.end) return;
      word = "";
    }
  }
};

/// Supplies the word "generated" a given number of times.
class RepeatedWordSource final : public faro::detail::Source {
 public:
  explicit RepeatedWordSource(std::uint64_t count) : count_(count) {}

  faro::detail::InputListing list_items(const faro::InputOptions& /*options*/) const override {
    return {.items = {{"", count_}}};
  }

  bool is_splittable(const faro::detail::InputItem& /*item*/,
                     const faro::InputOptions& /*options*/) const override {
    return true;
  }

  std::unique_ptr<faro::detail::InputSplit> open_split(
      const faro::detail::InputItem& item, const faro::detail::InputRange& range,
      faro::detail::SplitContext& /*context*/) const override {
    auto split = std::make_unique<faro::detail::InputSplit>();
    split->begin = range.begin;
    split->end = std::min(range.end, item.size);
    return split;
  }

  static void read(faro::detail::InputSplit& split, auto&& map) {
    for (std::uint64_t index = split.begin; index < split.end; ++index) map("generated");
  }

 private:
  std::uint64_t count_;
};

/// Text between a "begin" line and an "end" line, in files whose names end with ".framed".
class FramedFormat final : public faro::OutputFormat {
  class Writer final : public faro::FileSink {
   public:
    explicit Writer(faro::WriterSettings settings)
        : FileSink(std::move(settings), Encoding::text) {}

   private:
    void encode_header(faro::Buffer& out) override { out.append("begin\n"); }
    void encode_trailer(bool /*is_empty*/, faro::Buffer& out) override { out.append("end\n"); }
  };

  std::unique_ptr<faro::OutputSink> open_writer(faro::WriterSettings settings,
                                                const faro::RecordType& /*type*/,
                                                faro::BlockStore& /*store*/) const override {
    settings.file_name += ".framed";
    return std::make_unique<Writer>(std::move(settings));
  }
};

struct CountWordsJob {
  using Value = std::uint64_t;
  DelimitedWords input;

  static void map(std::string_view word, auto& out) { out.write(word, 1); }
  static void combine(Value& sum, Value count) { sum += count; }
};

TEST_CASE("a session runs a job through formats and a source from outside the engine", "[ranks]") {
  const Workspace workspace;
  workspace.write("in/a", ";one;two,three;one;");
  workspace.write("in/b", "|one|four;five|");

  faro::JobConfig config;
  config.output_directory = "out";
  config.reducers = 1;
  config.formats["framed"] = std::make_shared<FramedFormat>();
  config.format = "framed";
  config.split_size = 5;
  config.memory = 16 << 20;
  faro::Session session(std::make_unique<faro::detail::SessionEngine>(
      std::make_shared<faro::Communicator>(MPI_Comm_c2f(MPI_COMM_WORLD)), config,
      faro::JobDescription{.name = "count-words", .arguments = {"in"}}));
  session.drive([](faro::Flow& flow) {
    flow.write(CountWordsJob(), flow.inputs(), RepeatedWordSource(100));
  });

  CHECK(Workspace::read("out/part-r-00000.framed") ==
        "begin\nfour;five\t1\ngenerated\t100\none\t3\ntwo,three\t1\nend\n");
  CHECK(read_job_report()["notes"] == nlohmann::json::array({"inspected 2 files"}));
}

}  // namespace extension_test
