// One compressed or converted file, split among 1 to 7 ranks, against the records that it was
// generated from.
#include <faro/faro.hpp>

#include <csignal>
#include <thread>

#include "codec/compressed_samples.hpp"
#include "engine/input_samples.hpp"
#include "support/catch.hpp"
#include "support/report.hpp"

namespace compressed_input_test {

using namespace input_samples;

/// The number of records that this rank maps before it raises SIGUSR1; 0 for no stop.
std::size_t records_until_stop = 0;
std::chrono::microseconds record_delay{};

/// Writes every record under one key, so that its output is in input order with or without a
/// shuffle.
template <class Syntax, bool MapOnly = false>
struct CopyJob {
  using InputSyntax = Syntax;
  static constexpr bool map_only = MapOnly;
  using Value = faro::Text;
  decltype(Syntax::make_reader()) input = Syntax::make_reader();

  static void map(const auto& record, auto& out) {
    if (records_until_stop > 0 && --records_until_stop == 0) std::raise(SIGUSR1);
    std::this_thread::sleep_for(record_delay);
    for (const std::string& value : Syntax::format_record(record)) out.write("key", value);
  }
};

std::string format_output(const Document& document) {
  std::string output;
  for (const std::string& record : document.records) output += "key\t" + record + '\n';
  return output;
}

/// Encodes ASCII text. The result starts with a byte-order mark.
std::string encode_utf16(std::string_view text) {
  std::string encoded = "\xFF\xFE";
  for (const char character : text) encoded += {character, '\0'};
  return encoded;
}

/// Cuts `text` into about `block_count` blocks at random offsets, and returns it in every codec.
std::vector<CompressedSample> make_samples(Random& random, std::string_view text,
                                           std::size_t block_count, bool includes_utf16 = true) {
  constexpr std::size_t max_bgzf_block_size = 60'000;
  const std::size_t max_size = std::min(2 * text.size() / block_count, max_bgzf_block_size);
  std::vector<std::string> blocks;
  for (std::size_t offset = 0; offset < text.size(); offset += blocks.back().size())
    blocks.emplace_back(text.substr(offset, 1 + random.next_below(max_size)));
  std::vector<CompressedSample> samples = make_compressed_samples(blocks);
  samples.push_back({"plain.txt", std::string(text)});
  if (includes_utf16) {
    samples.push_back({"utf16.txt", encode_utf16(text)});
    samples.push_back({"utf16.gz", encode_gzip_member(encode_utf16(text))});
  }
  return samples;
}

int pick_rank_count(Random& random) {
  return 1 +
         static_cast<int>(random.next_below(static_cast<std::size_t>(Workspace::get_world_size())));
}

template <class Job>
int run_job(Workspace& workspace, int rank_count, Workspace::Arguments arguments) {
  arguments.insert(arguments.end(), {"-o", "out", "--overwrite", "--quiet"});
  if (std::same_as<typename Job::InputSyntax, CsvSyntax>)
    arguments.insert(arguments.end(), {"--quote", "\""});
  return workspace.run(Job(), arguments, rank_count);
}

/// Resumes the job with other resources after each stop, and returns its output. Each sample holds
/// `document`.
template <class Job>
std::string run_with_random_settings(Random& random, const std::vector<CompressedSample>& samples,
                                     const Document& document, const char* min_memory) {
  Workspace workspace;
  Workspace::Arguments fixed_arguments;
  for (const CompressedSample& sample : samples) {
    workspace.write(sample.path, sample.bytes);
    fixed_arguments.push_back(sample.path);
  }
  if (!random.next_bernoulli(3)) {
    fixed_arguments.insert(
        fixed_arguments.end(),
        {"--split-size", std::to_string(document.text.size() / (2 + random.next_below(20)) + 1)});
  }
  if (random.next_bernoulli(6))
    fixed_arguments.insert(fixed_arguments.end(), {"--schedule", "static"});
  int remaining_stops = random.next_bernoulli(3) ? 2 : 0;
  if (remaining_stops > 0) fixed_arguments.insert(fixed_arguments.end(), {"--checkpoint", "saved"});

  std::string history;
  int status = 75;
  for (; status == 75 && remaining_stops >= 0; --remaining_stops) {
    const int rank_count = pick_rank_count(random);
    const std::size_t rank_records = document.records.size() / static_cast<std::size_t>(rank_count);
    records_until_stop = remaining_stops == 0 ? 0 : 1 + random.next_below(rank_records + 1);
    Workspace::Arguments arguments = fixed_arguments;
    arguments.insert(arguments.end(), {"--memory", random.choose({min_memory, "64M"})});
    status = run_job<Job>(workspace, rank_count, arguments);
    history += "\n" + std::to_string(rank_count) + " ranks:";
    for (const std::string& argument : arguments) history += ' ' + argument;
  }
  records_until_stop = 0;
  UNSCOPED_INFO(history);
  return status == 0 ? Workspace::read_concatenated("out") : Workspace::read_messages();
}

template <class Syntax>
void check_every_codec(std::uint64_t seed, std::size_t size, std::size_t long_record_size = 0) {
  Random random(seed);
  const Document document = Syntax::generate(random, size, long_record_size);
  const char* min_memory = long_record_size == 0 ? "1M" : "8M";
  for (const CompressedSample& sample : make_samples(random, document.text, 12, Syntax::is_text)) {
    // Long records need large files, and test the engine and not the codec.
    if (long_record_size != 0 && !sample.path.ends_with("gz") && !sample.path.ends_with("txt"))
      continue;
    const std::string output =
        random.next_bernoulli(2)
            ? run_with_random_settings<CopyJob<Syntax, true>>(random, {sample}, document,
                                                              min_memory)
            : run_with_random_settings<CopyJob<Syntax>>(random, {sample}, document, min_memory);
    INFO(output.substr(0, 300));
    CHECK((output == format_output(document)));
  }
}

/// With a split size of 1, a split starts at every offset.
template <class Syntax>
void check_every_offset(const CompressedSample& sample, const Document& document, int rank_count) {
  Workspace workspace;
  workspace.write(sample.path, sample.bytes);
  const int status =
      run_job<CopyJob<Syntax>>(workspace, rank_count, {sample.path, "--split-size", "1"});
  INFO(sample.path << " on " << rank_count << " ranks\n" << Workspace::read_messages());
  CHECK(status == 0);
  CHECK(Workspace::read_concatenated("out") == format_output(document));
  std::size_t task_count = 0;
  for (const auto& rank : read_job_report().value("ranks", nlohmann::json::array()))
    task_count += rank.at("tasks").template get<std::size_t>();
  CHECK(task_count >= document.text.size());
}

template <class Syntax>
void check_every_offset_of_every_codec(std::uint64_t seed) {
  Random random(seed);
  const Document document = Syntax::generate(random, 120, 0);
  for (const CompressedSample& sample : make_samples(random, document.text, 6, Syntax::is_text))
    check_every_offset<Syntax>(sample, document, pick_rank_count(random));
}

template <class Syntax>
void check_failure(const CompressedSample& sample, int rank_count, Workspace::Arguments arguments,
                   const std::string& expected_message) {
  arguments.push_back(sample.path);
  Workspace workspace;
  workspace.write(sample.path, sample.bytes);
  INFO(sample.path << " on " << rank_count << " ranks");
  CHECK(run_job<CopyJob<Syntax>>(workspace, rank_count, arguments) == 1);
  CHECK_CONTAINS(Workspace::read_messages(), expected_message);
  CHECK(!std::filesystem::exists("out/_SUCCESS"));
}

TEST_CASE("split input: lines and their offsets", "[.][compressed]") {
  check_every_codec<LineSyntax>(1, 300'000);
}
TEST_CASE("split input: CSV with quoted line breaks", "[.][compressed]") {
  check_every_codec<CsvSyntax>(2, 300'000);
}
TEST_CASE("split input: FASTA", "[.][compressed]") { check_every_codec<FastaSyntax>(3, 50'000); }
TEST_CASE("split input: FASTQ", "[.][compressed]") { check_every_codec<FastqSyntax>(4, 200'000); }
TEST_CASE("split input: a user's reader", "[.][compressed]") {
  check_every_codec<BinarySyntax>(5, 200'000);
}

TEST_CASE("split input: records longer than a chunk's lookahead", "[.][compressed]") {
  check_every_codec<LineSyntax>(6, 700'000, 300'000);
  check_every_codec<CsvSyntax>(7, 700'000, 300'000);
}

/// With an integer fold, a rank waits for more chunks of a stream inside one batch.
struct SumOffsetsJob {
  using InputSyntax = LineSyntax;
  using Value = std::uint64_t;

  static void map(const faro::Line& line, auto& out) { out.write("sum", line.offset); }
  static void combine(Value& sum, Value offset) { sum += offset; }
};

TEST_CASE("split input: several files of different codecs", "[.][compressed]") {
  Random random(14);
  const Document document = LineSyntax::generate(random, 100'000, 0);
  const std::vector<CompressedSample> all_samples = make_samples(random, document.text, 12);
  for (int trial = 0; trial < 10; ++trial) {
    std::vector<CompressedSample> samples;
    std::string expected_output;
    std::uint64_t expected_sum = 0;
    for (const CompressedSample& sample : all_samples) {
      if (!random.next_bernoulli(6) && sample.path != "single.zst") continue;
      samples.push_back(sample);
      expected_output += format_output(document);
      for (const std::string& record : document.records) expected_sum += std::stoull(record);
    }
    CHECK((run_with_random_settings<CopyJob<LineSyntax>>(random, samples, document, "1M") ==
           expected_output));
    CHECK(run_with_random_settings<SumOffsetsJob>(random, samples, document, "1M") ==
          "sum\t" + std::to_string(expected_sum) + '\n');
  }
}

TEST_CASE("split input: every split offset", "[.][compressed]") {
  check_every_offset_of_every_codec<LineSyntax>(8);
  check_every_offset_of_every_codec<CsvSyntax>(9);
}

TEST_CASE("split input: false block markers are ignored", "[.][compressed]") {
  // A bzip2 block header has a bitmap of the byte values in the block. These spell the marker.
  constexpr std::uint64_t marker = 0x314159265359;
  std::string alphabet;
  for (int bit = 0; bit < 48; ++bit) {
    if ((marker >> (47 - bit) & 1) != 0) alphabet += static_cast<char>(64 + bit);
  }
  const std::vector<std::string> bzip2_blocks(BinarySyntax::record_size, alphabet);

  const std::string member = encode_gzip_member("nested\n");
  std::vector<std::string> gzip_blocks = {"a" + member.substr(0, 10), member + member + "b", member,
                                          encode_bgzf({"nested\n", "twice\n"})};
  gzip_blocks.emplace_back(
      BinarySyntax::record_size - join_blocks(gzip_blocks).size() % BinarySyntax::record_size, 'c');
  std::string stored_members;
  for (const std::string& block : gzip_blocks) stored_members += encode_gzip_member(block, 0);

  for (int rank_count = 1; rank_count <= Workspace::get_world_size(); ++rank_count) {
    check_every_offset<BinarySyntax>({"marker.bz2", encode_bzip2_stream(bzip2_blocks)},
                                     BinarySyntax::parse(join_blocks(bzip2_blocks)), rank_count);
    check_every_offset<BinarySyntax>({"stored.gz", stored_members},
                                     BinarySyntax::parse(join_blocks(gzip_blocks)), rank_count);
  }
}

/// Its first split reads the whole file, as kmer-count does with wrapped FASTQ records.
struct WholeFileJob {
  struct Reader {
    static constexpr bool splittable = true;

    static void read(faro::Split& split, auto&& map) {
      if (split.begin != 0) return;
      std::string buffer(1 << 16, ' ');
      const std::unique_ptr<faro::ByteSource> source = split.open(0);
      while (const std::size_t size = source->read(buffer.data(), buffer.size())) map(size);
    }
  } input;
  using Value = std::size_t;

  static void map(std::size_t size, auto& out) { out.write("size", size); }
  static void combine(Value& sum, Value size) { sum += size; }
};

TEST_CASE("split input: data far beyond a split is not stored", "[.][compressed]") {
  Workspace workspace;
  workspace.write("in.gz", encode_gzip_member(std::string(8'000'000, 'x')));
  CHECK(workspace.run(WholeFileJob(), {"in.gz", "-o", "out", "--memory", "4M"}, 2) == 0);
  CHECK(Workspace::read_concatenated("out") == "size\t8000000\n");
  CHECK(read_job_report()["bytes_spilled"] == 0);
}

TEST_CASE("split input: several ranks map one file by default", "[.][compressed]") {
  Random random(10);
  const Document document = LineSyntax::generate(random, 60'000, 0);
  record_delay = std::chrono::microseconds(100'000 / document.records.size());
  for (const CompressedSample& sample : make_samples(random, document.text, 12)) {
    Workspace workspace;
    workspace.write(sample.path, sample.bytes);
    INFO(sample.path);
    CHECK(run_job<CopyJob<LineSyntax>>(workspace, Workspace::get_world_size(), {sample.path}) == 0);
    CHECK((Workspace::read_concatenated("out") == format_output(document)));
    CHECK(count_ranks_with("tasks") >= std::min(Workspace::get_world_size(), 3));
  }
  record_delay = {};
}

TEST_CASE("split input: a bad record's message has its line number", "[.][compressed]") {
  Random random(11);
  const Document before = LineSyntax::generate(random, 250'000, 0);
  const std::string text = before.text + std::string(LineSyntax::bad_line) + '\n' +
                           LineSyntax::generate(random, 50'000, 0).text;
  for (const CompressedSample& sample : make_samples(random, text, 12)) {
    check_failure<LineSyntax>(
        sample, pick_rank_count(random), {"--split-size", random.choose({"9K", "70K"})},
        sample.path + ", line " + std::to_string(before.records.size() + 1) + ":");
  }
}

TEST_CASE("split input: corrupt or truncated data is an error", "[.][compressed]") {
  Random random(12);
  const Document document = BinarySyntax::generate(random, 200'000, 0);
  for (const CompressedSample& sample : make_samples(random, document.text, 12, false)) {
    if (sample.path == "plain.txt") continue;
    const Workspace::Arguments arguments = {"--split-size", random.choose({"9K", "70K"})};
    CompressedSample modified = sample;
    modified.bytes.resize(sample.bytes.size() / 2 + random.next_below(sample.bytes.size() / 3));
    check_failure<BinarySyntax>(modified, pick_rank_count(random), arguments, sample.path);
    if (!sample.has_checksums) continue;
    modified = sample;
    modified.bytes[random.next_below(sample.bytes.size())] ^= 0x10;
    check_failure<BinarySyntax>(modified, pick_rank_count(random), arguments, sample.path);
  }
}

TEST_CASE("split input: a checksum is verified where a split ends with its block",
          "[.][compressed]") {
  // Each of two ranks maps one block, and the reader reads no byte after its split.
  Random random(13);
  for (const std::size_t record_count : {100U, 20'000U}) {
    const std::string block =
        BinarySyntax::generate(random, record_count * BinarySyntax::record_size, 0).text;
    const std::vector<CompressedSample> first_blocks = make_compressed_samples({block});
    for (const char* path : {"faro.gz", "faro.zst", "sized.lz4"}) {
      CompressedSample sample =
          *std::find_if(first_blocks.begin(), first_blocks.end(),
                        [&](const CompressedSample& other) { return other.path == path; });
      const std::size_t checksum_offset = sample.bytes.size() - (sample.path == "faro.gz" ? 8 : 4);
      sample.bytes += sample.bytes;
      sample.bytes[checksum_offset] ^= 1;
      check_failure<BinarySyntax>(sample, 2, {"--schedule", "static"}, path);
    }
  }
}

}  // namespace compressed_input_test
