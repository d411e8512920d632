// Compressed files for tests, written by Faro's encoders and by the codecs' own libraries.
#pragma once

#include "codec/seek_index.hpp"

using SampleBlocks = std::vector<std::string>;

struct CompressedSample {
  std::string path;  ///< Its extension selects the codec.
  std::string bytes;
  faro::SplitMode expected_mode = faro::SplitMode::parallel_scan;
  bool has_checksums = true;

  /// The result refers to `bytes`.
  faro::CompressedFile open_file() const;
};

/// Returns one sample per format variant. Most have one unit per block.
std::vector<CompressedSample> make_compressed_samples(const SampleBlocks& blocks);

std::string encode_with_faro(const faro::Codec& codec, const SampleBlocks& blocks);
/// Level 0 stores `data` uncompressed.
std::string encode_gzip_member(std::string_view data, int level = 1);
/// Omits the end-of-file marker.
std::string encode_bgzf(const SampleBlocks& blocks);
/// One stream, whose blocks are not byte-aligned.
std::string encode_bzip2_stream(const SampleBlocks& blocks);

std::string join_blocks(const SampleBlocks& blocks);
