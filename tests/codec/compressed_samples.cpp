#include "codec/compressed_samples.hpp"

#include <bzlib.h>
#include <lz4.h>
#include <lz4frame.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include "codec/stream_decoder.hpp"

using namespace faro;
using namespace std::string_literals;

namespace {

/// Returns the bytes that `encode(destination, capacity)` writes; it returns their count.
template <class Encode>
std::string capture_encoded(std::string_view data, Encode encode) {
  std::string encoded(get_max_compressed_size(data), '\0');
  encoded.resize(static_cast<std::size_t>(encode(encoded.data(), encoded.size())));
  return encoded;
}

/// Returns the output of one call of a streaming library.
template <class Stream, class Call>
std::string run_encoder_step(Stream& stream, std::string_view data, Call call) {
  return capture_encoded(data, [&](char* destination, std::size_t capacity) {
    const auto step = [&] { return StreamStep{.has_failed = call() < 0}; };
    return run_stream_step(stream, data, destination, capacity, step).produced_bytes;
  });
}

template <class Encode>
std::string encode_each_block(const SampleBlocks& blocks, Encode encode) {
  std::string encoded;
  for (const std::string& block : blocks) encoded += encode(block);
  return encoded;
}

std::string encode_deflate(std::string_view data, int level, int window_bits, gz_header* header) {
  z_stream stream{};
  deflateInit2(&stream, level, Z_DEFLATED, window_bits, 8, Z_DEFAULT_STRATEGY);
  if (header != nullptr) deflateSetHeader(&stream, header);
  std::string encoded = run_encoder_step(stream, data, [&] { return deflate(&stream, Z_FINISH); });
  deflateEnd(&stream);
  return encoded;
}

/// As pzstd writes it: a skippable frame, then a frame without a content size.
std::string encode_pzstd_frame(std::string_view data) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context{ZSTD_createCCtx(),
                                                                     ZSTD_freeCCtx};
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_contentSizeFlag, 0);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  return "\x50\x2A\x4D\x18\4\0\0\0size"s +
         capture_encoded(data, [&](char* destination, std::size_t capacity) {
           return ZSTD_compress2(context.get(), destination, capacity, data.data(), data.size());
         });
}

template <bool HasContentSize>
std::string encode_lz4_frame(std::string_view data) {
  LZ4F_preferences_t preferences{};
  preferences.frameInfo.contentSize = HasContentSize ? data.size() : 0;
  preferences.frameInfo.contentChecksumFlag = LZ4F_contentChecksumEnabled;
  preferences.frameInfo.blockChecksumFlag = LZ4F_blockChecksumEnabled;
  return capture_encoded(data, [&](char* destination, std::size_t capacity) {
    return LZ4F_compressFrame(destination, capacity, data.data(), data.size(), &preferences);
  });
}

std::string encode_xz_stream(const SampleBlocks& blocks, lzma_check check_type) {
  lzma_stream stream{};
  if (lzma_easy_encoder(&stream, 0, check_type) != LZMA_OK) throw std::bad_alloc();
  const auto encode = [&](std::string_view data, lzma_action action) {
    return run_encoder_step(stream, data, [&] { return int{lzma_code(&stream, action)}; });
  };
  std::string encoded;
  for (const std::string& block : blocks) encoded += encode(block, LZMA_FULL_FLUSH);
  encoded += encode("", LZMA_FINISH);
  lzma_end(&stream);
  return encoded;
}

/// One Hadoop block that has a chunk for each half of `data`.
std::string encode_multichunk_block(std::string_view data) {
  Buffer block;
  block.append_big_endian<std::uint32_t>(data.size());
  for (const auto half : {data.substr(0, data.size() / 2), data.substr(data.size() / 2)}) {
    if (half.empty()) continue;
    const std::string chunk = capture_encoded(half, [&](char* destination, std::size_t capacity) {
      return LZ4_compress_default(half.data(), destination, static_cast<int>(half.size()),
                                  static_cast<int>(capacity));
    });
    block.append_big_endian<std::uint32_t>(chunk.size());
    block.append(chunk);
  }
  return std::string(block.view());
}

}  // namespace

CompressedFile CompressedSample::open_file() const {
  return {*find_codec_for_path(path), path, bytes.size(), [this](std::uint64_t offset) {
            return std::make_unique<ByteReader>(std::string_view(bytes).substr(offset), path);
          }};
}

std::string join_blocks(const SampleBlocks& blocks) {
  return encode_each_block(blocks, std::identity());
}

std::string encode_with_faro(const Codec& codec, const SampleBlocks& blocks) {
  Buffer output;
  if (codec.start != nullptr) codec.start(output);
  for (const std::string& block : blocks) codec.encode(block, output);
  output.append(codec.trailer);
  return std::string(output.view());
}

std::string encode_gzip_member(std::string_view data, int level) {
  return encode_deflate(data, level, 16 + MAX_WBITS, nullptr);
}

std::string encode_bgzf(const SampleBlocks& blocks) {
  return encode_each_block(blocks, [](std::string_view block) {
    std::string extra = "BC\2\0\0\0"s;
    gz_header header{};
    header.os = 0xFF;
    header.extra = as_unsigned(extra.data());
    header.extra_len = static_cast<uInt>(extra.size());
    std::string member = encode_deflate(block, 6, 16 + MAX_WBITS, &header);
    store(&member[16], static_cast<std::uint16_t>(member.size() - 1));
    return member;
  });
}

std::string encode_bzip2_stream(const SampleBlocks& blocks) {
  bz_stream stream{};
  BZ2_bzCompressInit(&stream, 1, 0, 0);
  const auto encode = [&](std::string_view data, int action) {
    return run_encoder_step(stream, data, [&] { return BZ2_bzCompress(&stream, action); });
  };
  std::string encoded;
  for (const std::string& block : blocks) encoded += encode(block, BZ_FLUSH);
  encoded += encode("", BZ_FINISH);
  BZ2_bzCompressEnd(&stream);
  return encoded;
}

std::vector<CompressedSample> make_compressed_samples(const SampleBlocks& blocks) {
  const SampleBlocks first_half(blocks.begin(), blocks.begin() + std::ssize(blocks) / 2);
  const SampleBlocks second_half(blocks.begin() + std::ssize(blocks) / 2, blocks.end());
  const auto encode_gzip_block = [](std::string_view block) { return encode_gzip_member(block); };
  const auto encode_zlib_block = [](std::string_view block) {
    return encode_deflate(block, 1, MAX_WBITS, nullptr);
  };
  const std::string zeros(8, '\0');
  std::vector<CompressedSample> samples = {
      {"members.gz", encode_each_block(blocks, encode_gzip_block) + zeros},
      {"single.gz", encode_gzip_member(join_blocks(blocks)), SplitMode::single_stream},
      {"bgzf.bgz", encode_bgzf(blocks) + encode_bgzf({""})},
      {"mixed.gz", encode_bgzf(first_half) + encode_each_block(second_half, encode_gzip_block)},
      {"streams.deflate", encode_each_block(blocks, encode_zlib_block), SplitMode::single_stream},
      {"blocks.bz2", encode_bzip2_stream(first_half) + encode_bzip2_stream(second_half)},
      {"pzstd.zst", encode_each_block(blocks, encode_pzstd_frame)},
      {"single.zst", encode_pzstd_frame(join_blocks(blocks)), SplitMode::single_stream},
      {"frames.lz4", encode_each_block(blocks, encode_lz4_frame<false>)},
      {"sized.lz4", encode_each_block(blocks, encode_lz4_frame<true>), SplitMode::sequential_scan},
      {"chunks.lz4", encode_each_block(blocks, encode_multichunk_block), SplitMode::single_stream,
       false},
      {"blocks.xz",
       encode_xz_stream(first_half, LZMA_CHECK_CRC64) + zeros +
           encode_xz_stream(second_half, LZMA_CHECK_CRC32) + zeros,
       SplitMode::sequential_scan},
      {"single.xz", encode_xz_stream({join_blocks(blocks)}, LZMA_CHECK_CRC64),
       SplitMode::single_stream}};
  for (const Codec& codec : get_codecs()) {
    if (codec.encode == nullptr) continue;
    const std::string_view name = codec.name;
    SplitMode mode = SplitMode::sequential_scan;
    if (name == "gzip" || name == "bzip2") mode = SplitMode::parallel_scan;
    if (name == "lzo_deflate") mode = SplitMode::single_stream;  // Its chunks are too small here.
    samples.push_back({"faro" + std::string(codec.extension), encode_with_faro(codec, blocks), mode,
                       name != "lz4" && name != "snappy" && name != "lzo_deflate"});
  }
  return samples;
}
