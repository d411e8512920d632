// The decoders, encoders and magic numbers of the supported compression formats.
#pragma once

#include "codec/unit_decoder.hpp"

namespace faro {

// gzip.cpp
extern const Framing gzip_framing;
extern const Framing zlib_framing;
void encode_gzip(std::string_view block, Buffer& output);
inline constexpr std::string_view gzip_magic = "\x1F\x8B\x08";

// frames.cpp
extern const Framing zstd_framing;
extern const Framing lz4_frame_framing;
void encode_zstd(std::string_view block, Buffer& output);
/// zstd and LZ4 share the format of skippable frames.
bool starts_with_skippable_frame(std::string_view bytes);
/// True for a standard, legacy or skippable frame.
bool starts_with_lz4_frame(std::string_view bytes);
inline constexpr std::string_view zstd_magic = "\x28\xB5\x2F\xFD";
inline constexpr std::string_view lz4_frame_magic = "\x04\x22\x4D\x18";
inline constexpr std::string_view lz4_legacy_magic = "\x02\x21\x4C\x18";

// bzip2.cpp
extern const Framing bzip2_framing;
void encode_bzip2(std::string_view block, Buffer& output);
bool starts_with_bzip2_stream(std::string_view bytes);

// xz.cpp
extern const Framing xz_framing;

// hadoop_blocks.cpp
extern const Framing hadoop_snappy_framing;
extern const Framing hadoop_lz4_framing;
void encode_hadoop_snappy(std::string_view block, Buffer& output);
void encode_hadoop_lz4(std::string_view block, Buffer& output);

// lzo.cpp
extern const Framing lzop_framing;
extern const Framing hadoop_lzo_framing;
void write_lzop_header(Buffer& output);
void encode_lzop(std::string_view block, Buffer& output);
void encode_hadoop_lzo(std::string_view block, Buffer& output);
inline constexpr std::string_view lzop_magic{"\x89LZO\0\r\n\x1A\n", 9};

/// Codec libraries take unsigned bytes, and some omit `const` from their input pointers.
inline std::uint8_t* as_unsigned(const char* bytes) {
  return reinterpret_cast<std::uint8_t*>(const_cast<char*>(bytes));
}

/// An upper bound on the size of `block` after gzip, zstd or bzip2 compression.
inline std::size_t get_max_compressed_size(std::string_view block) {
  return block.size() + block.size() / 64 + 1024;
}

}  // namespace faro
