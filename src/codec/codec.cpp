#include "codec/codec.hpp"

#include <algorithm>
#include <array>

#include "codec/framings.hpp"
#include "util/strings.hpp"

namespace faro {
namespace {

constexpr std::array codec_table = {
    Codec{"gzip", ".gz", "GzipCodec", &gzip_framing, encode_gzip},
    Codec{"zstd", ".zst", "ZStandardCodec", &zstd_framing, encode_zstd},
    Codec{"bzip2", ".bz2", "BZip2Codec", &bzip2_framing, encode_bzip2},
    Codec{"lz4", ".lz4", "Lz4Codec", &hadoop_lz4_framing, encode_hadoop_lz4},
    Codec{"snappy", ".snappy", "SnappyCodec", &hadoop_snappy_framing, encode_hadoop_snappy},
    Codec{"xz", ".xz", "", &xz_framing},
    Codec{"deflate", ".deflate", "DefaultCodec", &zlib_framing},
    Codec{"deflate", ".deflate", "DeflateCodec", &zlib_framing},
    Codec{"bgzip", ".bgz", "", &gzip_framing},
#ifdef FARO_WITH_LZO
    Codec{"lzo", ".lzo", "LzopCodec", &lzop_framing, encode_lzop, write_lzop_header,
          std::string_view("\0\0\0\0", 4)},
    Codec{"lzo_deflate", ".lzo_deflate", "LzoCodec", &hadoop_lzo_framing, encode_hadoop_lzo},
#else
    Codec{"lzo", ".lzo", "LzopCodec"},
    Codec{"lzo_deflate", ".lzo_deflate", "LzoCodec"},
#endif
};

}  // namespace

const Framing& Codec::detect_framing(ByteReader& input) const {
  if (framing == nullptr)
    input.throw_error("this build has no LZO support; configure it with -DFARO_WITH_LZO=ON");
  // Hadoop and the lz4 command use the same extension for different formats.
  if (framing == &hadoop_lz4_framing && starts_with_lz4_frame(input.peek(4)))
    return lz4_frame_framing;
  return *framing;
}

std::unique_ptr<ByteSource> Codec::open(CompressedInput input) const {
  const Framing& file_framing = detect_framing(*input);
  return std::make_unique<DecodedSource>(file_framing.make_decoder(std::move(input), {}));
}

std::span<const Codec> get_codecs() { return codec_table; }

const Codec* find_codec(std::string_view Codec::*field, std::string_view value) {
  const auto* match = std::find_if(codec_table.begin(), codec_table.end(),
                                   [&](const Codec& codec) { return codec.*field == value; });
  return match == codec_table.end() || value.empty() ? nullptr : match;
}

const Codec* find_codec_for_path(std::string_view path) {
  const std::size_t dot_index = path.rfind('.');
  if (dot_index == std::string_view::npos) return nullptr;
  return find_codec(&Codec::extension, to_lower(path.substr(dot_index)));
}

}  // namespace faro
