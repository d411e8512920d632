// The records of Hadoop's TeraGen, TeraSort and TeraValidate.
#pragma once

#include <faro/faro.hpp>

#include <zlib.h>

namespace tera {

inline constexpr std::size_t record_size = 100;
inline constexpr std::size_t key_size = 10;

/// A data set's checksum is the sum of this over its records.
inline std::uint32_t compute_checksum(std::string_view record) {
  return static_cast<std::uint32_t>(
      crc32_z(0, reinterpret_cast<const Bytef*>(record.data()), record.size()));
}

}  // namespace tera
