#include "util/checksum.hpp"

#include <fmt/format.h>
#include <isa-l/crc.h>
#include <zlib.h>

namespace faro {

std::uint32_t compute_crc32(std::string_view bytes, std::uint32_t crc) {
  return crc32_gzip_refl(crc, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

void Checksum::append(const Checksum& suffix) {
  crc =
      static_cast<std::uint32_t>(crc32_combine(crc, suffix.crc, static_cast<z_off_t>(suffix.size)));
  size += suffix.size;
}

std::string Checksum::to_string() const { return fmt::format("{:08x}-{}", crc, size); }

}  // namespace faro
