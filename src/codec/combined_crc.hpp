#pragma once

#include <bit>
#include <cstdint>

namespace faro {

/// The checksum at the end of a bzip2 stream, computed over a range of blocks that may start
/// inside a stream. Each block rotates the checksum left by one bit and XORs its own CRC into it.
/// That is linear, so ranges can be computed independently and then concatenated.
class CombinedCrc {
 public:
  static constexpr const char* mismatch_message =
      "the checksum of a bzip2 stream does not match its blocks";

  void start_stream() {
    value_ = 0;
    has_stream_boundary_ = true;
  }

  void add_block(std::uint32_t block_crc) {
    value_ = std::rotl(value_, 1) ^ block_crc;
    rotation_ = (rotation_ + 1) % 32;
  }

  /// Returns false on a mismatch. If the stream started before this range, `append` makes the
  /// comparison instead.
  [[nodiscard]] bool end_stream(std::uint32_t stored_crc) {
    const bool is_valid = !has_stream_boundary_ || value_ == stored_crc;
    if (!has_stream_boundary_) expected_initial_value_ = std::rotr(value_ ^ stored_crc, rotation_);
    start_stream();
    return is_valid;
  }

  /// Extends a range that starts at the start of the file. Returns false on a mismatch.
  [[nodiscard]] bool append(const CombinedCrc& next) {
    const bool is_valid = !next.has_stream_boundary_ || value_ == next.expected_initial_value_;
    value_ = next.value_ ^ (next.has_stream_boundary_ ? 0 : std::rotl(value_, next.rotation_));
    return is_valid;
  }

  void serialize(auto& archive, unsigned /*version*/) {
    archive& value_& expected_initial_value_& rotation_& has_stream_boundary_;
  }

 private:
  std::uint32_t value_ = 0;
  std::uint32_t expected_initial_value_ = 0;  // The checksum that must precede this range.
  int rotation_ = 0;                          // The block count modulo 32.
  bool has_stream_boundary_ = false;
};

}  // namespace faro
