// Random access to the decoded bytes of a compressed file, so that several ranks can read it.
//
// A unit is a part of the file that can be decoded without the preceding data: a gzip member, a
// zstd or LZ4 frame, or a block of bzip2, xz, lzop or Hadoop's framing. The steps are:
//
//   1. `probe_split_mode`, on one rank.
//   2. For `parallel_scan` only: `scan_range` on disjoint byte ranges, on any ranks.
//   3. `build_seek_index`, on one rank.
//   4. `open_decoded`, on any ranks.
//
// Steps 2 to 4 give correct results for every file in every mode; the mode only predicts their
// cost. Exceptions from `open_raw`, its sources and `on_decoded` propagate from all functions.
#pragma once

#include <vector>

#include "codec/combined_crc.hpp"
#include "codec/compressed_file.hpp"

namespace faro {

/// The default minimum distance between seek points, in decoded bytes. A spacing of 1 gives a
/// point for every non-empty unit.
inline constexpr std::uint64_t default_seek_spacing = 256 << 10;

/// A position at which decoding can start: the start of the file (all zeros) or of a unit.
struct SeekPoint {
  std::uint64_t bit_offset = 0;  ///< In the compressed file. A multiple of 8 except in bzip2.
  std::uint64_t decoded_offset = 0;
  std::uint32_t codec_state = 0;  ///< The lzop header flags or the xz check type.

  bool operator==(const SeekPoint&) const = default;
  void serialize(auto& archive, unsigned /*version*/) {
    archive& bit_offset& decoded_offset& codec_state;
  }
};

struct SeekIndex {
  /// Strictly ascending in both offsets. The first point is the start of the file.
  std::vector<SeekPoint> points;
  std::uint64_t decoded_size = 0;

  void serialize(auto& archive, unsigned /*version*/) { archive& points& decoded_size; }
};

enum class SplitMode {
  /// The file has one unit, or its units are too large or too expensive to locate. Decode it on
  /// one rank with `Codec::open`.
  single_stream,
  /// One rank can skip from header to header. Call `build_seek_index` with no scans.
  sequential_scan,
  /// Any rank can find the units in a byte range with `scan_range`.
  parallel_scan,
};

/// Examines at most about 16 MiB of `file`. Returns `single_stream` if that data is invalid, so
/// that the error is reported when the file is decoded.
SplitMode probe_split_mode(const CompressedFile& file);

/// Consecutive units, as found by `scan_range`. Decoded offsets are relative to the first unit.
struct RangeScan {
  /// Empty if the scan found nothing. Otherwise the first point is the first unit, or the start of
  /// the file if the range starts there.
  std::vector<SeekPoint> points;
  /// The start of the unit after the last one, or the end of the file. Its `decoded_offset` is the
  /// decoded size of the scan.
  SeekPoint end;
  /// Whether `on_decoded` received exactly the decoded bytes of these units. If false, discard
  /// whatever it received.
  bool is_decoded = false;
  CombinedCrc combined_crc;

  void serialize(auto& archive, unsigned /*version*/) {
    archive& points& end& is_decoded& combined_crc;
  }
};

/// Receives decoded bytes in order, at most about 1 MiB per call. They are valid during the call.
using OnDecoded = std::function<void(std::string_view bytes)>;

/// Finds and measures the units that start in the compressed byte range [begin, end). The last unit
/// may extend past `end`. If the first non-empty unit stores its sizes, the scan decodes only units
/// that do not, and never calls `on_decoded`. Otherwise it decodes all units and passes their bytes
/// to `on_decoded`, which may be null.
///
/// The result is speculative, because compressed data can contain false markers: use neither it nor
/// the decoded bytes unless `build_seek_index` accepts it. For the same reason invalid data throws
/// no error here. In a format without markers, a scan with `begin > 0` finds nothing.
RangeScan scan_range(const CompressedFile& file, std::uint64_t begin, std::uint64_t end,
                     std::uint64_t spacing = default_seek_spacing,
                     const OnDecoded& on_decoded = {});

/// Identifies a scan whose units are true units of the file.
struct AcceptedScan {
  std::uint64_t scan_index = 0;      ///< In the `scans` argument of `build_seek_index`.
  std::uint64_t decoded_offset = 0;  ///< Of its first byte, in the whole decoded file.

  void serialize(auto& archive, unsigned /*version*/) { archive& scan_index& decoded_offset; }
};

struct SeekIndexResult {
  SeekIndex index;
  std::vector<AcceptedScan> accepted_scans;  ///< In ascending order; they do not overlap.

  void serialize(auto& archive, unsigned /*version*/) { archive& index& accepted_scans; }
};

/// Builds the index of the whole file from `scans`, which are in the order of their ranges and need
/// not cover the file. A scan is accepted if it starts exactly where the verified units before it
/// end; the calling rank scans whatever the accepted scans omit. Throws Error for truncation,
/// trailing garbage, invalid headers, a wrong bzip2 stream checksum, and corruption in any unit
/// that had to be decoded. `open_decoded` detects corruption in the other units.
SeekIndexResult build_seek_index(const CompressedFile& file, std::span<const RangeScan> scans = {},
                                 std::uint64_t spacing = default_seek_spacing);

/// Returns the decoded bytes from `decoded_offset` to the end of the file; none if the offset is
/// past the end. `index` must outlive the result, and `file` need not.
///
/// Decoding starts at the last point strictly before `decoded_offset`, or at the start of the file.
/// Therefore readers whose ranges cover the file together verify every checksum and every size in
/// the index, even if each stops at the end of its range. A mismatch throws Error.
std::unique_ptr<ByteSource> open_decoded(const CompressedFile& file, const SeekIndex& index,
                                         std::uint64_t decoded_offset);

}  // namespace faro
