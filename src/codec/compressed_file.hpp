#pragma once

#include <functional>

#include "codec/codec.hpp"

namespace faro {

/// Returns the stored bytes of a file from `offset`, which is at most its size, to its end. A scan
/// may call it once per block, so it should reuse one file descriptor.
using OpenRaw = std::function<std::unique_ptr<ByteSource>(std::uint64_t offset)>;

/// Random access to a compressed file.
struct CompressedFile {
  const Codec& codec;
  std::string path;    ///< Used only in messages.
  std::uint64_t size;  ///< In compressed bytes.
  OpenRaw open_raw;

  CompressedInput open_reader(std::uint64_t offset) const {
    return std::make_unique<ByteReader>(open_raw(offset), path, offset);
  }
};

/// Returns a warning if `file` is in the BGZF format and lacks the end-of-file marker, which
/// suggests truncation at a block boundary. Otherwise returns an empty string.
std::string check_end_marker(const CompressedFile& file);

}  // namespace faro
