#include "codec/compression_detection.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <bitset>

#include "codec/framings.hpp"
#include "codec/text_encoding.hpp"

namespace faro {
namespace {

using namespace std::string_view_literals;

struct CompressionSignature {
  std::string_view magic;
  DetectedCompression compression;
};

constexpr std::array compression_signatures = {
    CompressionSignature{gzip_magic, {"gzip", ".gz"}},
    CompressionSignature{zstd_magic, {"zstd", ".zst"}},
    CompressionSignature{lz4_frame_magic, {"lz4", ".lz4"}},
    CompressionSignature{lz4_legacy_magic, {"lz4", ".lz4"}},
    CompressionSignature{lzop_magic, {"lzop", ".lzo"}},
    CompressionSignature{"\xFD\x37zXZ\0"sv, {"xz", ".xz"}},
    CompressionSignature{"LZIP\x01", {"lzip"}},
    CompressionSignature{"\xFF\x06\0\0sNaPpY"sv, {"framed Snappy"}},
    CompressionSignature{"\x82SNAPPY\0"sv, {"snappy-java"}},
};

/// The header of `compress` ends with a flag bit and a maximum code width from 9 to 16.
bool starts_with_lzw_header(std::string_view prefix) {
  return prefix.size() >= 3 && prefix.starts_with("\x1F\x9D") && (prefix[2] & 0x7F) >= 9 &&
         (prefix[2] & 0x7F) <= 16;
}

/// The .lzma format has no magic number. It starts with a properties byte, a dictionary size of 2^n
/// or 3 * 2^n, a decoded size (all ones if unknown), and the zero byte of the range coder.
bool starts_with_lzma_header(std::string_view prefix) {
  if (prefix.size() < 18 || load<std::uint8_t>(prefix.data()) >= 225 || prefix[13] != '\0')
    return false;
  const auto dictionary_size = load<std::uint32_t>(&prefix[1]);
  const auto decoded_size = load<std::uint64_t>(&prefix[5]);
  const bool has_default_properties = prefix[0] == 0x5D;
  return dictionary_size >= 4096 && dictionary_size >> std::countr_zero(dictionary_size) <= 3 &&
         (decoded_size == UINT64_MAX ||
          (has_default_properties && decoded_size > 0 && decoded_size < 1ULL << 40));
}

bool starts_with_hadoop_chunk(std::string_view prefix) {
  for (const std::string_view extension : {".snappy", ".lz4", ".lzo_deflate"}) {
    try {
      char first_byte = 0;
      find_codec(&Codec::extension, extension)
          ->open(std::make_unique<ByteReader>(prefix, ""))
          ->read(&first_byte, 1);
      return true;
    } catch (const Error&) {
      continue;
    }
  }
  return false;
}

bool has_many_byte_values(std::string_view prefix) {
  std::bitset<256> values;
  for (const char byte : prefix) values.set(static_cast<unsigned char>(byte));
  return values.count() >= 64;
}

/// Text such as "x^2" starts with a valid zlib header, so the data is also decoded.
bool starts_with_zlib_stream(std::string_view prefix, bool is_whole_file) {
  if (prefix.size() < 2 || (prefix[0] & 0x8F) != 8 ||
      load_big_endian<std::uint16_t>(prefix.data()) % 31 != 0) {
    return false;
  }
  try {
    const auto decoder = zlib_framing.make_decoder(std::make_unique<ByteReader>(prefix, ""), {});
    std::array<char, 1 << 14> scratch;
    decoder->open_unit();
    while (decoder->read_unit(scratch.data(), scratch.size()) > 0) {
    }
    return true;
  } catch (const TruncatedDataError&) {
    return !is_whole_file && has_binary_control(prefix);
  } catch (const InvalidDataError&) {
    return false;
  }
}

}  // namespace

std::optional<DetectedCompression> detect_compression(std::string_view prefix, bool is_whole_file) {
  for (const auto& [magic, compression] : compression_signatures) {
    if (prefix.starts_with(magic)) return compression;
  }
  if (starts_with_bzip2_stream(prefix)) return {{"bzip2", ".bz2"}};
  if (starts_with_skippable_frame(prefix) && prefix.size() >= 8) {
    const std::size_t frame_size = std::size_t{8} + load<std::uint32_t>(&prefix[4]);
    if (frame_size >= prefix.size()) return {{"zstd or lz4", ".zst or .lz4"}};
    return detect_compression(prefix.substr(frame_size), is_whole_file);
  }
  if (prefix.starts_with("LZ4Block") && has_binary_control(prefix.substr(8, 5)))
    return {{"lz4-java"}};
  if (starts_with_lzw_header(prefix)) return {{"compress (.Z)"}};
  if (starts_with_lzma_header(prefix)) return {{"lzma"}};
  if (starts_with_zlib_stream(prefix, is_whole_file)) return {{"zlib", ".deflate"}};
  return std::nullopt;
}

std::optional<DetectedCompression> detect_hadoop_framing(std::string_view prefix,
                                                         bool is_whole_file) {
  constexpr std::size_t max_block_size = 16 << 20;
  constexpr std::size_t max_chunk_size = 4 << 20;
  if (prefix.size() < 10 || prefix[8] == '\0') return std::nullopt;
  const std::size_t block_size = load_big_endian<std::uint32_t>(prefix.data());
  const std::size_t chunk_size = load_big_endian<std::uint32_t>(&prefix[4]);
  if (block_size == 0 || block_size > max_block_size || chunk_size < 2 ||
      chunk_size > std::min(max_chunk_size, block_size + block_size / 6 + 32) ||
      (is_whole_file && 8 + chunk_size > prefix.size())) {
    return std::nullopt;
  }
  // Text with a few control characters can start with plausible sizes too.
  const bool has_whole_chunk = 8 + chunk_size <= prefix.size();
  if (has_whole_chunk ? !starts_with_hadoop_chunk(prefix) : !has_many_byte_values(prefix))
    return std::nullopt;
  return {{"Hadoop's block framing", ".snappy, .lz4 or .lzo_deflate, according to its codec"}};
}

}  // namespace faro
