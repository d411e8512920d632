#pragma once

#include "codec/unit_decoder.hpp"

namespace faro {

const Framing& detect_file_framing(const CompressedFile& file);

std::unique_ptr<UnitDecoder> open_decoder(const CompressedFile& file, const Framing& framing,
                                          const SeekPoint& start);

/// Appends `point`, unless it is less than `spacing` decoded bytes after the last point.
void add_seek_point(std::vector<SeekPoint>& points, const SeekPoint& point, std::uint64_t spacing);

/// Returns the bit offset of the first marker that starts in the byte range [begin, end).
std::optional<std::uint64_t> find_first_marker(const CompressedFile& file, const Framing& framing,
                                               std::uint64_t begin, std::uint64_t end);

/// Measures consecutive units, as `scan_range` describes. Invalid data throws InvalidDataError.
class UnitScanner {
 public:
  UnitScanner(const CompressedFile& file, const Framing& framing, std::uint64_t spacing,
              OnDecoded on_decoded = {})
      : file_(file), framing_(framing), spacing_(spacing), on_decoded_(std::move(on_decoded)) {}

  /// Discards any previous scan. The `decoded_offset` of `start` is ignored.
  void start_scan(const SeekPoint& start);
  bool has_unit() const { return has_unit_; }
  /// Adds the next unit to the scan. Requires `has_unit()`.
  void measure_unit();
  /// Measures the remaining units that start before `end_bit_offset`.
  RangeScan finish_scan(std::uint64_t end_bit_offset);

  /// The start of the unit that is being measured or comes next, or the end of the file.
  const SeekPoint& get_position() const { return scan_.end; }
  /// Whether `on_decoded` has been called. If not, the scan can restart at another point.
  bool has_delivered_bytes() const { return has_delivered_bytes_; }
  /// Whether a non-empty unit had to be decoded before any unit was skipped.
  bool is_decoding() const { return scan_.is_decoded; }

 private:
  void advance_to_next_unit();
  void decode_unit();
  void flush_pending_bytes();

  const CompressedFile& file_;
  const Framing& framing_;
  std::uint64_t spacing_;
  OnDecoded on_decoded_;
  std::unique_ptr<UnitDecoder> decoder_;
  RangeScan scan_;
  Buffer pending_;  // Decoded bytes that `on_decoded_` has not yet received.
  bool has_unit_ = false;
  bool has_delivered_bytes_ = false;
};

}  // namespace faro
