// Hadoop's block framing of raw Snappy, LZ4 and LZO data. A unit is a block: its decoded size, then
// chunks until that size is reached. A chunk is its compressed size, then its data. Sizes are
// big-endian 32-bit integers.
#pragma once

#include "codec/unit_decoder.hpp"

namespace faro {

/// Hadoop's readers have a 256 KiB buffer, which must hold a compressed chunk.
inline constexpr std::size_t output_chunk_size = 192 << 10;
inline constexpr std::size_t output_chunk_capacity =
    output_chunk_size + output_chunk_size / 4 + 128;

/// No known tool writes larger chunks, so a larger size field is treated as corrupt.
inline constexpr std::size_t max_input_chunk_size = 64 << 20;

struct ChunkCodec {
  /// Compresses up to `output_chunk_size` bytes into a buffer of `output_chunk_capacity` bytes, and
  /// returns the compressed size.
  std::size_t (*compress)(std::string_view uncompressed, char* destination);
  /// Returns the decoded size, or nothing if the chunk is corrupt or exceeds `capacity`.
  std::optional<std::size_t> (*decompress)(std::string_view chunk, char* destination,
                                           std::size_t capacity);
  /// No chunk's first four bytes, as a big-endian integer, are in the range from this value to
  /// 8 MiB. This distinguishes the header of a block from the header of a further chunk.
  std::uint32_t min_unambiguous_size = 0;
};

std::unique_ptr<UnitDecoder> make_hadoop_decoder(CompressedInput input, const ChunkCodec& codec);

/// Implements `Framing::make_decoder`.
template <const ChunkCodec& Algorithm>
std::unique_ptr<UnitDecoder> make_hadoop_decoder(CompressedInput input,
                                                 const SeekPoint& /*start*/) {
  return make_hadoop_decoder(std::move(input), Algorithm);
}

void encode_hadoop_blocks(std::string_view block, Buffer& output, const ChunkCodec& codec);

}  // namespace faro
