#pragma once

#include <span>

#include "util/byte_reader.hpp"

namespace faro {

using CompressedInput = std::unique_ptr<ByteReader>;

struct Framing;

/// A compression format. `encode` compresses each block independently, as a member, frame or chunk,
/// so an output file needs no compressor state between blocks and can be split when it is read.
struct Codec {
  std::string_view name;
  std::string_view extension;
  std::string_view hadoop_class;  ///< The class name in a SequenceFile header, or empty.
  /// Null if the build lacks the library.
  const Framing* framing = nullptr;
  /// Null if Faro only reads the format.
  void (*encode)(std::string_view block, Buffer& output) = nullptr;
  /// Appends the file header. Null if the format has none.
  void (*start)(Buffer& output) = nullptr;
  std::string_view trailer{};

  /// Returns the framing of the file at whose start `input` is positioned, without consuming bytes.
  const Framing& detect_framing(ByteReader& input) const;
  /// Returns the decoded bytes of a whole file.
  std::unique_ptr<ByteSource> open(CompressedInput input) const;
};

std::span<const Codec> get_codecs();

/// Returns the first codec whose `field` equals `value`, or null.
const Codec* find_codec(std::string_view Codec::*field, std::string_view value);
/// Returns the codec of the path's extension, in any letter case, or null.
const Codec* find_codec_for_path(std::string_view path);

}  // namespace faro
