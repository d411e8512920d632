#include <faro/sequence_files.hpp>

#include "codec/compressed_samples.hpp"
#include "formats/sequence_file/sequence_writer.hpp"
#include "support/catch.hpp"
#include "support/memory_split.hpp"
#include "support/random.hpp"
#include "util/file.hpp"

using namespace faro;
using namespace std::string_literals;

namespace {

using Pairs = std::vector<std::pair<Text, std::int64_t>>;

std::string make_sequence_file(const Pairs& pairs, const Codec* codec) {
  const RecordType type{detail::make_schema<Text>(), detail::make_schema<VLongWritable>()};
  const SequenceWriter writer(type, codec);
  Buffer file;
  writer.write_header(file);
  for (std::size_t first_index = 0; first_index < pairs.size(); first_index += 7) {
    Buffer rows;
    const std::size_t row_count = std::min<std::size_t>(7, pairs.size() - first_index);
    for (std::size_t i = 0; i < row_count; ++i)
      detail::encode<Pairs::value_type, detail::Form::compact>(rows, pairs[first_index + i]);
    writer.write_block(rows.view(), row_count, file);
  }
  return std::string(file.view());
}

Pairs read_pairs(std::string_view file, std::size_t split_size) {
  Pairs pairs;
  for_each_split(file, split_size, [&](Split& split) {
    SequenceFiles<Text, VLongWritable>().read(
        split, [&](std::string_view key, std::int64_t value) { pairs.emplace_back(key, value); });
  });
  return pairs;
}

}  // namespace

TEST_CASE("every codec round-trips its blocks and rejects a truncated file") {
  Random random(2);
  std::string random_bytes(300'000, ' ');
  for (char& byte : random_bytes) byte = static_cast<char>(random.next_bits());
  const std::vector<std::string> blocks = {random.make_text("abc \n", 500'000), "", random_bytes,
                                           "end"};
  for (const Codec& codec : get_codecs()) {
    if (codec.encode == nullptr) continue;
    INFO(codec.name);
    const std::string name = "sample" + std::string(codec.extension);
    const std::string bytes = encode_with_faro(codec, blocks);
    CHECK((MemorySplit(bytes, name).read_all() == blocks[0] + random_bytes + "end"));
    CHECK(MemorySplit(encode_with_faro(codec, {""}), name).read_all().empty());
    for (const std::size_t size : {bytes.size() - 1, bytes.size() / 2, std::size_t{6}}) {
      CHECK_CONTAINS(
          get_error_message([&] { MemorySplit(bytes.substr(0, size), name).read_all(); }), name);
    }
  }
}

TEST_CASE("an invalid chunk or record length is rejected") {
  for (const char* name : {"a.snappy", "a.lz4"}) {
    CHECK_CONTAINS(get_error_message(
                       [&] { MemorySplit("\x7F\xFF\xFF\xFF\x7F\xFF\xFF\xFF"s, name).read_all(); }),
                   "size is corrupt");
    CHECK_CONTAINS(
        get_error_message([&] { MemorySplit("\x7F\xFF\xFF\xFF\0\0\0\1x"s, name).read_all(); }),
        "chunk is corrupt");
  }
  const std::string header = make_sequence_file({}, nullptr);
  CHECK_CONTAINS(get_error_message([&] { read_pairs(header + "\x7F\0\0\0\0\0\0\1x"s, 1000); }),
                 "length is corrupt");
  CHECK_CONTAINS(
      get_error_message([&] { read_pairs(header + "\x3F\0\0\0\x3E\0\0\0\x8C\x3D\0\0\0"s, 1000); }),
      "ends too early");
}

TEST_CASE("variable-length integers match Hadoop's encoding") {
  const std::vector<std::pair<std::int64_t, std::string>> cases = {
      {127, "\x7F"},         {128, "\x8F\x80"},
      {256, "\x8E\x01\0"s},  {-1, "\xFF"},
      {-112, "\x90"},        {-113, "\x87\x70"},
      {-257, "\x86\x01\0"s}, {0x7FFFFFFF, "\x8C\x7F\xFF\xFF\xFF"}};
  for (const auto& [number, bytes] : cases) {
    Buffer encoded;
    write_vint(encoded, number);
    CHECK(encoded.view() == bytes);
    ByteReader reader(bytes, "vint");
    CHECK(read_vint(reader) == number);
  }
}

TEST_CASE("a SequenceFile yields each record once at any split size") {
  Random random(4);
  Pairs pairs;
  for (int i = 0; i < 60; ++i)
    pairs.emplace_back(random.make_text("ab\xFF", 20),
                       static_cast<std::int64_t>(random.next_bits()) >> random.next_below(64));
  for (const char* codec : {"", "gzip", "snappy", "zstd"}) {
    const std::string file = make_sequence_file(pairs, find_codec(&Codec::name, codec));
    for (const std::size_t split_size : {1U, 19U, 100U, 100'000U})
      REQUIRE(read_pairs(file, split_size) == pairs);
    CHECK_CONTAINS(get_error_message([&] { read_pairs(file.substr(0, file.size() - 1), 100'000); }),
                   "ends too early");
    MemorySplit split(file);
    CHECK_CONTAINS(
        get_error_message([&] { SequenceFiles<Text, double>().read(split, [](auto&&...) {}); }),
        "holds Text and VLongWritable, but the job reads Text and double");
  }
}

TEST_CASE("Hadoop's SequenceFiles yield the same records at any split count") {
  const std::string fixture_directory = FARO_TESTS "/command/hadoop_files/";
  for (const InputItem& input : list_inputs({fixture_directory + "*.seq"})) {
    const std::string file = read_file(input.path);
    for (const std::size_t split_count : {1U, 2U, 3U, 17U}) {
      std::string text;
      for_each_split(file, file.size() / split_count + 1, [&](Split& split) {
        SequenceFiles<Text, LongWritable>().read(
            split, [&](std::string_view key, std::int64_t value) {
              text.append(key).append("\t" + to_text(value) + "\n");
            });
      });
      INFO(input.path << " in " << split_count << " splits");
      CHECK((text == read_file(fixture_directory + "seq-contents.txt")));
    }
  }
}
