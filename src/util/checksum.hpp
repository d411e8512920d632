#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace faro {

/// zlib's CRC-32, continuing from `crc`.
std::uint32_t compute_crc32(std::string_view bytes, std::uint32_t crc = 0);

/// The CRC-32 and size of a byte stream. The checksums of consecutive parts can be combined.
struct Checksum {
  std::uint32_t crc = 0;
  std::uint64_t size = 0;

  void append(std::string_view bytes) {
    crc = compute_crc32(bytes, crc);
    size += bytes.size();
  }
  void append(const Checksum& suffix);

  /// Returns text such as "0a1b2c3d-100".
  std::string to_string() const;

  bool operator==(const Checksum&) const = default;
  void serialize(auto& ar, unsigned /*version*/) { ar& crc& size; }
};

}  // namespace faro
