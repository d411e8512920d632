#pragma once

#include <array>

#include "codec/codec.hpp"
#include "formats/sequence_file/writable_codec.hpp"

namespace faro {

/// Encodes rows as a SequenceFile of version 6: uncompressed, or block-compressed if there is a
/// codec.
class SequenceWriter {
 public:
  SequenceWriter(const RecordType& type, const Codec* codec);

  void write_header(Buffer& out) const;
  /// Writes a sync marker and `record_count` rows.
  void write_block(std::string_view rows, std::uint64_t record_count, Buffer& out) const;

 private:
  void skip_custom_text(const char*& row) const;
  void write_uncompressed(const char* row, std::uint64_t record_count, Buffer& out) const;
  void write_compressed(const char* row, std::uint64_t record_count, Buffer& out) const;

  const RecordType& type_;
  const Codec* codec_;
  std::array<std::uint32_t, sync_size / 4> sync_marker_{};
};

}  // namespace faro
