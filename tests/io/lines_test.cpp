#include <faro/fixed_records.hpp>
#include <faro/lines.hpp>

#include "support/catch.hpp"
#include "support/memory_split.hpp"
#include "support/random.hpp"
#include "util/strings.hpp"

using namespace faro;
using namespace std::string_literals;

namespace {

using OffsetsAndLines = std::vector<std::pair<std::uint64_t, std::string>>;

OffsetsAndLines read_lines(std::string_view text, std::size_t split_size) {
  OffsetsAndLines lines;
  for_each_split(text, split_size, [&](Split& split) {
    Lines().read(split, [&](Line line) { lines.emplace_back(line.offset, line.text); });
  });
  return lines;
}

OffsetsAndLines split_reference_lines(const std::string& text) {
  OffsetsAndLines lines;
  for (std::size_t offset = text.starts_with(utf8_bom) ? 3 : 0; offset < text.size();) {
    const std::size_t end = std::min(text.find_first_of("\r\n", offset), text.size());
    lines.emplace_back(offset, text.substr(offset, end - offset));
    offset = end + (text.compare(end, 2, "\r\n") == 0 ? 2 : 1);
  }
  return lines;
}

}  // namespace

TEST_CASE("every line is read once, at any split size") {
  Random random(1);
  for (int i = 0; i < 1500; ++i) {
    const std::string text =
        std::string(random.next_bernoulli(3) ? utf8_bom : "") + random.make_text("ab\r\n\n\0"s, 30);
    INFO(quote(text));
    REQUIRE(read_lines(text, 1 + random.next_below(12)) == split_reference_lines(text));
  }
}

TEST_CASE("lines may be longer than the read buffer, and a CRLF may span two reads") {
  constexpr std::size_t block_size = 128 << 10;
  for (std::size_t length = block_size - 3; length <= block_size + 1; ++length) {
    const std::string text =
        std::string(length, 'x') + "\r\n" + std::string(3 * block_size, 'y') + "\rz";
    for (const std::size_t split_size : {block_size / 2, block_size, 10 * block_size})
      REQUIRE((read_lines(text, split_size) == split_reference_lines(text)));
  }
}

TEST_CASE("a line longer than the limit is rejected with its line number") {
  const std::string text = "short\n" + std::string(5000, 'x');
  MemorySplit split(text);
  split.options.record_limit = 1000;
  CHECK_CONTAINS(get_error_message([&] { Lines().read(split, [](Line /*line*/) {}); }),
                 "sample, line 2: the line is longer than the limit");
}

TEST_CASE("a byte-order mark or --encoding selects a conversion") {
  const auto decode_lines = [](const std::string& bytes, const std::string& encoding) {
    MemorySplit split(bytes);
    split.options.encoding = encoding;
    std::string text;
    Lines().read(split, [&](Line line) { text.append(line.text).append("|"); });
    return text;
  };
  CHECK(decode_lines("\xFF\xFE\xE9\0\n\0\x20\x5F"s, "") == "é|张|");
  CHECK(decode_lines("\xFE\xFF\0\xE9"s, "GBK") == "é|");
  CHECK(decode_lines("\xD5\xC5\r\n", "GBK") == "张|");
  CHECK(decode_lines("\xE9", "Latin-1") == "é|");
  CHECK_CONTAINS(get_error_message([&] { decode_lines("ok\n\xD5", "GBK"); }),
                 "byte 3: invalid byte sequence for the encoding GBK");
}

TEST_CASE("fixed-length records are read once, and a short one is a bad record") {
  for (std::size_t split_size = 1; split_size < 12; ++split_size) {
    std::string records;
    std::vector<std::string> rejected;
    for_each_split("aaabbbcccd", split_size, [&](MemorySplit& split) {
      FixedRecords{3}.read(split, [&](FixedRecord record) {
        records.append(record.bytes).append(std::to_string(record.offset));
      });
      rejected.insert(rejected.end(), split.rejected.begin(), split.rejected.end());
    });
    CHECK(records == "aaa0bbb3ccc6");
    CHECK(rejected == std::vector{"byte 9: the last record is short: 1 bytes, not 3"s});
  }
}
