#include "codec/compressed_samples.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"
#include "util/serialization.hpp"

using namespace faro;

namespace {

SampleBlocks make_random_blocks(Random& random, std::size_t block_count,
                                std::size_t max_block_size) {
  SampleBlocks blocks;
  while (blocks.size() < block_count)
    blocks.push_back("#" + random.make_text("abc \n", max_block_size));
  blocks[1].clear();
  return blocks;
}

std::string read_prefix(ByteSource& source, std::size_t size) {
  std::string bytes(size, '\0');
  bytes.resize(source.fill(bytes.data(), size));
  return bytes;
}

struct ScannedFile {
  SeekIndexResult result;
  std::vector<RangeScan> scans;
  std::vector<std::string> delivered_bytes;  // Per scan.
};

/// Scans the ranges between ascending `boundaries`, and builds the index from the serialized scans.
ScannedFile scan_file(const CompressedSample& sample, std::vector<std::uint64_t> boundaries,
                      std::uint64_t spacing = 1) {
  const CompressedFile file = sample.open_file();
  boundaries.push_back(file.size);
  ScannedFile scanned;
  std::uint64_t begin = 0;
  for (const std::uint64_t end : boundaries) {
    std::string& delivered = scanned.delivered_bytes.emplace_back();
    scanned.scans.push_back(scan_range(file, std::exchange(begin, end), end, spacing,
                                       [&](std::string_view bytes) { delivered += bytes; }));
  }
  scanned.scans =
      deserialize_from_string<std::vector<RangeScan>>(serialize_to_string(scanned.scans));
  scanned.result = build_seek_index(file, scanned.scans, spacing);
  return scanned;
}

/// Reads the range between each pair of adjacent points with a separate reader.
std::string read_by_points(const CompressedSample& sample, const SeekIndex& index) {
  std::string decoded;
  for (std::size_t next = 1; next <= index.points.size(); ++next) {
    const std::uint64_t end =
        next < index.points.size() ? index.points[next].decoded_offset : index.decoded_size;
    decoded +=
        read_prefix(*open_decoded(sample.open_file(), index, decoded.size()), end - decoded.size());
  }
  return decoded;
}

void check_delivered_bytes(const ScannedFile& scanned, const std::string& expected) {
  REQUIRE(scanned.result.index.decoded_size == expected.size());
  for (const auto& [scan_index, decoded_offset] : scanned.result.accepted_scans) {
    const RangeScan& scan = scanned.scans[scan_index];
    const std::size_t size = scan.is_decoded ? scan.end.decoded_offset : 0;
    REQUIRE((scanned.delivered_bytes[scan_index] == expected.substr(decoded_offset, size)));
  }
}

/// Splits the file in two at every `step` bytes. Returns how many splits left units to rescan.
std::size_t check_split_offsets(const CompressedSample& sample, const std::string& expected,
                                std::size_t step = 1) {
  const SeekIndex expected_index = build_seek_index(sample.open_file(), {}, 1).index;
  REQUIRE((read_by_points(sample, expected_index) == expected));
  std::size_t rescan_count = 0;
  for (std::uint64_t offset = 0; offset <= sample.bytes.size(); offset += step) {
    INFO(sample.path << " split at " << offset);
    const ScannedFile scanned = scan_file(sample, {offset});
    REQUIRE((scanned.result.index.points == expected_index.points));
    check_delivered_bytes(scanned, expected);
    std::uint64_t accepted_size = 0;
    for (const AcceptedScan& accepted : scanned.result.accepted_scans)
      accepted_size += scanned.scans[accepted.scan_index].end.decoded_offset;
    if (accepted_size != expected.size()) ++rescan_count;
  }
  return rescan_count;
}

/// Returns the decoded bytes, or nothing if the data is reported as invalid.
std::optional<std::string> try_read_in_parallel(const CompressedSample& sample) {
  try {
    const std::uint64_t size = sample.bytes.size();
    return read_by_points(sample, scan_file(sample, {size / 3, 2 * size / 3}).result.index);
  } catch (const InvalidDataError& error) {
    CHECK_CONTAINS(error.what(), sample.path);
    return std::nullopt;
  }
}

std::optional<std::string> try_read_sequentially(const CompressedSample& sample) {
  try {
    const CompressedFile file = sample.open_file();
    return read_prefix(*file.codec.open(file.open_reader(0)), 1 << 16);
  } catch (const InvalidDataError&) {
    return std::nullopt;
  }
}

}  // namespace

TEST_CASE("seek index: scans of random ranges give the uncompressed data") {
  Random random(1);
  const SampleBlocks blocks = make_random_blocks(random, 16, 60'000);
  const std::string expected = join_blocks(blocks);
  for (const CompressedSample& sample : make_compressed_samples(blocks)) {
    INFO(sample.path);
    CHECK(probe_split_mode(sample.open_file()) == sample.expected_mode);
    for (const std::uint64_t spacing : {1U, 100'000U}) {
      std::vector<std::uint64_t> boundaries(random.next_below(7));
      for (std::uint64_t& boundary : boundaries) boundary = random.next_below(sample.bytes.size());
      std::sort(boundaries.begin(), boundaries.end());
      const ScannedFile scanned = scan_file(sample, boundaries, spacing);
      check_delivered_bytes(scanned, expected);
      const SeekIndex& index = scanned.result.index;
      CHECK(index.points.size() <= expected.size() / spacing + 1);
      CHECK((read_by_points(sample, index) == expected));
      for (const std::size_t offset : {random.next_below(expected.size()), expected.size()}) {
        CHECK((read_prefix(*open_decoded(sample.open_file(), index, offset), expected.size()) ==
               expected.substr(offset)));
      }
    }
  }
}

TEST_CASE("seek index: every split offset gives the same index") {
  Random random(2);
  const SampleBlocks blocks = make_random_blocks(random, 6, 40);
  for (const CompressedSample& sample : make_compressed_samples(blocks)) {
    INFO(sample.path);
    const std::size_t rescan_count = check_split_offsets(sample, join_blocks(blocks));
    if (sample.expected_mode == SplitMode::parallel_scan) CHECK(rescan_count == 0);
    if (sample.expected_mode != SplitMode::single_stream)
      CHECK(build_seek_index(sample.open_file(), {}, 1).index.points.size() == 5);
  }
}

TEST_CASE("seek index: Faro's output is indexed without decoding, except for bzip2") {
  Random random(3);
  const SampleBlocks blocks(3, random.make_text("abcdefgh", 100'000) + std::string(200'000, 'x'));
  for (const char* name : {"gzip", "zstd", "lz4", "snappy", "lzo"}) {
    const Codec& codec = *find_codec(&Codec::name, name);
    if (codec.encode == nullptr) continue;
    const CompressedSample sample{"a" + std::string(codec.extension),
                                  encode_with_faro(codec, blocks)};
    const ScannedFile scanned = scan_file(sample, {});
    CHECK_FALSE(scanned.scans[0].is_decoded);
    CHECK(scanned.result.index.points.size() >= blocks.size());
    CHECK((read_by_points(sample, scanned.result.index) == join_blocks(blocks)));
  }
}

TEST_CASE("seek index: a false bzip2 marker is ignored") {
  // A block header has a bitmap of the byte values in the block. These values spell the marker.
  constexpr std::uint64_t marker = 0x314159265359;
  std::string alphabet;
  for (int bit = 0; bit < 48; ++bit) {
    if ((marker >> (47 - bit) & 1) != 0) alphabet += static_cast<char>(64 + bit);
  }
  const SampleBlocks blocks = {alphabet, alphabet + alphabet, alphabet + "B"};
  const CompressedSample sample{"a.bz2", encode_bzip2_stream(blocks)};
  std::size_t marker_count = 0;
  for (std::size_t bit = 0; bit / 8 + 8 <= sample.bytes.size(); ++bit) {
    if (load_big_endian<std::uint64_t>(&sample.bytes[bit / 8]) << bit % 8 >> 16 == marker)
      ++marker_count;
  }
  REQUIRE(marker_count == 2 * blocks.size());
  CHECK(check_split_offsets(sample, join_blocks(blocks)) == 0);
}

TEST_CASE("seek index: gzip headers and members inside stored data are ignored") {
  const std::string member = encode_gzip_member("nested\n");
  const SampleBlocks blocks = {
      "a" + member.substr(0, 10) + "b",     "c" + member + member + "d",      member,
      encode_bgzf({"nested\n", "twice\n"}), encode_bgzf({"e"}).substr(0, 18), "last\n"};
  CompressedSample sample{"a.gz", ""};
  for (const std::string& block : blocks) sample.bytes += encode_gzip_member(block, 0);
  check_split_offsets(sample, join_blocks(blocks));

  // A range that ends inside the stored data yields a scan that only the builder can reject.
  const std::uint64_t nested_offset = sample.bytes.find(member);
  const ScannedFile scanned = scan_file(sample, {nested_offset, nested_offset + 1});
  CHECK(scanned.delivered_bytes[1] == "nested\n");
  for (const AcceptedScan& accepted : scanned.result.accepted_scans)
    CHECK(accepted.scan_index != 1);
  check_delivered_bytes(scanned, join_blocks(blocks));
}

TEST_CASE("seek index: a false member that delivers bytes before failing is rejected") {
  const SampleBlocks blocks = {encode_gzip_member(std::string(600'000, 'x')) + "text", "last\n"};
  const CompressedSample sample{"a.gz",
                                encode_gzip_member(blocks[0], 0) + encode_gzip_member(blocks[1])};
  CHECK(check_split_offsets(sample, join_blocks(blocks), 7) > 0);
}

TEST_CASE("seek index: corruption, truncation and trailing garbage are errors") {
  Random random(4);
  const SampleBlocks blocks = make_random_blocks(random, 6, 40);
  const std::string expected = join_blocks(blocks);
  for (const CompressedSample& sample : make_compressed_samples(blocks)) {
    CompressedSample modified = sample;
    modified.bytes += "trailing garbage";
    INFO(sample.path);
    CHECK_FALSE(try_read_in_parallel(modified));
    for (std::size_t offset = 0; offset < sample.bytes.size(); ++offset) {
      INFO("offset " << offset);
      modified.bytes = sample.bytes.substr(0, offset);
      std::optional<std::string> decoded = try_read_in_parallel(modified);
      REQUIRE((decoded == try_read_sequentially(modified)));
      REQUIRE(expected.starts_with(decoded.value_or("")));  // It may end at a unit boundary.

      modified.bytes = sample.bytes;
      modified.bytes[offset] =
          static_cast<char>(modified.bytes[offset] ^ 1 << random.next_below(8));
      probe_split_mode(modified.open_file());
      decoded = try_read_in_parallel(modified);
      if (decoded) REQUIRE((decoded == try_read_sequentially(modified)));
      // No checksum covers the size of a skippable frame.
      if (sample.has_checksums && sample.path != "pzstd.zst")
        REQUIRE(decoded.value_or(expected) == expected);
    }
  }
}

TEST_CASE("seek index: a wrong bzip2 stream checksum is an error at every split offset") {
  CompressedSample sample{"a.bz2", encode_bzip2_stream({"one\n", "two\n", "three\n"})};
  sample.bytes[sample.bytes.size() - 2] ^= 1;
  sample.bytes += encode_bzip2_stream({"four\n"});
  CHECK_FALSE(try_read_sequentially(sample));
  for (std::uint64_t offset = 0; offset <= sample.bytes.size(); ++offset)
    CHECK_CONTAINS(get_error_message([&] { scan_file(sample, {offset}); }),
                   "checksum of a bzip2 stream");
}

TEST_CASE("only a BGZF file without its end marker gives a warning") {
  const auto get_warning = [](const std::string& bytes) {
    return check_end_marker(CompressedSample{"a.gz", bytes}.open_file());
  };
  CHECK_CONTAINS(get_warning(encode_bgzf({"one\n", "two\n"})), "may be truncated");
  CHECK(get_warning(encode_bgzf({"one\n", ""})).empty());
  CHECK(get_warning(encode_gzip_member("a line that is not in the BGZF format\n")).empty());
  CHECK(get_warning("").empty());
}
