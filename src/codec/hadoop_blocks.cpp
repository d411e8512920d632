#include "codec/hadoop_blocks.hpp"

#include <lz4.h>
#include <snappy-c.h>

#include <algorithm>

#include "codec/framings.hpp"

namespace faro {
namespace {

class HadoopBlockDecoder final : public UnitDecoder {
 public:
  HadoopBlockDecoder(CompressedInput input, const ChunkCodec& codec)
      : UnitDecoder(std::move(input)), codec_(codec) {}

  bool find_next_unit() override { return !input_->is_at_end(); }

  /// A chunk does not store its decoded size, so only a block of one chunk can be skipped. Hadoop
  /// writes several only for a write that exceeds its buffer.
  std::uint64_t try_skip_unit(const CompressedFile& file) override {
    const std::uint64_t block_offset = input_->offset();
    const std::string_view header = input_->peek(8);
    if (header.size() < 8) return 0;
    const std::uint64_t decoded_size = load_big_endian<std::uint32_t>(header.data());
    const std::uint64_t chunk_size = load_big_endian<std::uint32_t>(&header[4]);
    if (decoded_size == 0 || decoded_size > get_max_decoded_size(chunk_size)) return 0;
    skip_input(file, 8 + chunk_size);
    if (is_at_block_boundary()) return decoded_size;
    seek_input(file, block_offset);
    return 0;
  }

  void open_unit() override { undecoded_size_ = input_->read_big_endian<std::uint32_t>(); }

  std::size_t read_unit(char* destination, std::size_t size) override {
    if (remaining_.empty() && undecoded_size_ > 0) decode_chunk();
    return consume_prefix(remaining_, destination, size);
  }

 private:
  /// None of the codecs reaches a compression ratio of 256.
  static std::size_t get_max_decoded_size(std::size_t chunk_size) {
    return std::min(max_input_chunk_size, 256 * chunk_size);
  }

  /// True if no further chunk can start at the current position. The second word is the size of
  /// the first chunk in a block header, but compressed data in a chunk.
  bool is_at_block_boundary() {
    const std::string_view header = input_->peek(8);
    if (header.size() < 8) return header.empty();
    const auto second_word = load_big_endian<std::uint32_t>(&header[4]);
    return second_word >= codec_.min_unambiguous_size && second_word <= 8 << 20;
  }

  void decode_chunk() {
    const std::size_t chunk_size = input_->read_big_endian<std::uint32_t>();
    if (chunk_size > max_input_chunk_size)
      throw_error("a chunk's size is corrupt, or this is not Hadoop's block format");
    const std::string_view chunk = input_->read_exact(chunk_size);
    const std::size_t capacity = std::min(undecoded_size_, get_max_decoded_size(chunk_size));
    char* const decoded = buffer_.reserve_tail(capacity);
    remaining_ = {decoded, codec_.decompress(chunk, decoded, capacity).value_or(0)};
    if (remaining_.empty()) throw_error("a compressed chunk is corrupt");
    undecoded_size_ -= remaining_.size();
  }

  const ChunkCodec& codec_;
  std::size_t undecoded_size_ = 0;  // The decoded size of the block's unread chunks.
  Buffer buffer_;
  std::string_view remaining_;
};

// A Snappy chunk starts with its decoded size, so its first byte is not zero.
constexpr ChunkCodec snappy_chunk_codec{
    [](std::string_view uncompressed, char* destination) {
      std::size_t size = output_chunk_capacity;
      snappy_compress(uncompressed.data(), uncompressed.size(), destination, &size);
      return size;
    },
    [](std::string_view chunk, char* destination, std::size_t capacity) {
      std::size_t size = capacity;
      const snappy_status status =
          snappy_uncompress(chunk.data(), chunk.size(), destination, &size);
      return status == SNAPPY_OK ? std::optional(size) : std::nullopt;
    }};

// An LZ4 chunk starts with a literal count of at least 1, so its first byte is not zero.
constexpr ChunkCodec lz4_chunk_codec{
    [](std::string_view uncompressed, char* destination) {
      return static_cast<std::size_t>(LZ4_compress_default(uncompressed.data(), destination,
                                                           static_cast<int>(uncompressed.size()),
                                                           output_chunk_capacity));
    },
    [](std::string_view chunk, char* destination, std::size_t capacity) {
      const int size = LZ4_decompress_safe(
          chunk.data(), destination, static_cast<int>(chunk.size()), static_cast<int>(capacity));
      return size >= 0 ? std::optional(static_cast<std::size_t>(size)) : std::nullopt;
    }};

}  // namespace

const Framing hadoop_snappy_framing{make_hadoop_decoder<snappy_chunk_codec>};
const Framing hadoop_lz4_framing{make_hadoop_decoder<lz4_chunk_codec>};

std::unique_ptr<UnitDecoder> make_hadoop_decoder(CompressedInput input, const ChunkCodec& codec) {
  return std::make_unique<HadoopBlockDecoder>(std::move(input), codec);
}

void encode_hadoop_blocks(std::string_view block, Buffer& output, const ChunkCodec& codec) {
  if (block.empty()) output.append_raw(std::uint32_t{0});
  for (std::size_t offset = 0; offset < block.size(); offset += output_chunk_size) {
    const std::string_view uncompressed = block.substr(offset, output_chunk_size);
    char* const header = output.reserve_tail(8 + output_chunk_capacity);
    const std::size_t compressed_size = codec.compress(uncompressed, header + 8);
    store_big_endian<std::uint32_t>(header, uncompressed.size());
    store_big_endian<std::uint32_t>(header + 4, compressed_size);
    output.commit_tail(header + 8 + compressed_size);
  }
}

void encode_hadoop_snappy(std::string_view block, Buffer& output) {
  encode_hadoop_blocks(block, output, snappy_chunk_codec);
}

void encode_hadoop_lz4(std::string_view block, Buffer& output) {
  encode_hadoop_blocks(block, output, lz4_chunk_codec);
}

}  // namespace faro
