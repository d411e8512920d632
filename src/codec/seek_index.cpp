#include "codec/seek_index.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "codec/unit_scanner.hpp"
#include "util/check.hpp"

namespace faro {
namespace {

/// Concatenates scans, each of which starts where the previous one ends.
class SeekIndexBuilder {
 public:
  SeekIndexBuilder(const CompressedFile& file, std::uint64_t spacing)
      : file_(file), spacing_(spacing), scanner_(file, detect_file_framing(file), spacing) {}

  const SeekPoint& get_end() const { return end_; }

  void append_scan(const RangeScan& scan) {
    FARO_CHECK(scan.points.front().bit_offset == end_.bit_offset);
    if (!combined_crc_.append(scan.combined_crc)) {
      throw InvalidDataError(fmt::format("{}, after byte {}: {}", file_.path, end_.bit_offset / 8,
                                         CombinedCrc::mismatch_message));
    }
    const std::uint64_t base_offset = end_.decoded_offset;
    for (SeekPoint point : scan.points) {
      point.decoded_offset += base_offset;
      add_seek_point(points_, point, spacing_);
    }
    end_ = scan.end;
    end_.decoded_offset += base_offset;
  }

  /// Scans and appends the missing units that start before `bit_offset`.
  void scan_until(std::uint64_t bit_offset) {
    if (end_.bit_offset >= bit_offset) return;
    scanner_.start_scan(end_);
    append_scan(scanner_.finish_scan(bit_offset));
  }

  SeekIndex finish_index() {
    // A file of size 0 is scanned too, because it is invalid in most formats.
    scan_until(std::max<std::uint64_t>(8 * file_.size, 1));
    if (points_.size() > 1 && points_.back().decoded_offset == end_.decoded_offset)
      points_.pop_back();  // Only empty units follow it.
    return {std::move(points_), end_.decoded_offset};
  }

 private:
  const CompressedFile& file_;
  std::uint64_t spacing_;
  UnitScanner scanner_;
  std::vector<SeekPoint> points_;
  SeekPoint end_;
  CombinedCrc combined_crc_;
};

/// Decodes from a point of an index, and verifies the later points. Their offsets may come from
/// size fields that no checksum covers.
class IndexedSource final : public DecodedSource {
 public:
  IndexedSource(const CompressedFile& file, std::span<const SeekPoint> points,
                std::uint64_t decoded_size)
      : DecodedSource(open_decoder(file, detect_file_framing(file), points.front())),
        next_points_(points.subspan(1)),
        decoded_offset_(points.front().decoded_offset),
        decoded_size_(decoded_size) {}

  std::size_t read(char* destination, std::size_t size) override {
    const std::size_t count = DecodedSource::read(destination, size);
    decoded_offset_ += count;
    // A corrupt unit may yield excess bytes, so that every reader stops before its checksum.
    if (!next_points_.empty() && decoded_offset_ > next_points_.front().decoded_offset)
      throw_size_mismatch();
    // The caller may stop at the last byte, but the end of the file must still be verified.
    char extra_byte = 0;
    if (decoded_offset_ >= decoded_size_ && DecodedSource::read(&extra_byte, 1) > 0)
      throw_size_mismatch();
    return count;
  }

 private:
  void on_unit_boundary(bool is_end_of_file) override {
    if (is_end_of_file && decoded_offset_ != decoded_size_) throw_size_mismatch();
    if (next_points_.empty()) return;
    const SeekPoint& expected = next_points_.front();
    const std::uint64_t bit_offset = get_decoder().get_seek_point().bit_offset;
    if (bit_offset < expected.bit_offset) return;
    if (bit_offset != expected.bit_offset || decoded_offset_ != expected.decoded_offset)
      throw_size_mismatch();
    next_points_ = next_points_.subspan(1);
  }

  [[noreturn]] void throw_size_mismatch() const {
    get_decoder().throw_error("the data is corrupt: its decoded size differs from the stored size");
  }

  std::span<const SeekPoint> next_points_;
  std::uint64_t decoded_offset_;
  std::uint64_t decoded_size_;
};

}  // namespace

RangeScan scan_range(const CompressedFile& file, std::uint64_t begin, std::uint64_t end,
                     std::uint64_t spacing, const OnDecoded& on_decoded) {
  FARO_CHECK(begin <= end);
  end = std::min(end, file.size);
  if (begin >= end) return {};
  const Framing& framing = detect_file_framing(file);
  if (begin > 0 && framing.find_marker == nullptr) return {};
  UnitScanner scanner(file, framing, spacing, on_decoded);
  for (std::uint64_t search_offset = begin; search_offset < end;) {
    const std::optional<std::uint64_t> start =
        begin == 0 ? 0 : find_first_marker(file, framing, search_offset, end);
    if (!start) break;
    try {
      scanner.start_scan({.bit_offset = *start});
      return scanner.finish_scan(8 * end);
    } catch (const InvalidDataError&) {
      // Either the marker is false, or `build_seek_index` finds the same error and reports it.
      if (begin == 0 || scanner.has_delivered_bytes()) break;
      search_offset = scanner.get_position().bit_offset / 8 + 1;
    }
  }
  return {};
}

SeekIndexResult build_seek_index(const CompressedFile& file, std::span<const RangeScan> scans,
                                 std::uint64_t spacing) {
  SeekIndexResult result;
  SeekIndexBuilder builder(file, spacing);
  for (std::size_t scan_index = 0; scan_index < scans.size(); ++scan_index) {
    const RangeScan& scan = scans[scan_index];
    if (scan.points.empty()) continue;
    builder.scan_until(scan.points.front().bit_offset);
    if (builder.get_end().bit_offset != scan.points.front().bit_offset) continue;
    result.accepted_scans.push_back({scan_index, builder.get_end().decoded_offset});
    builder.append_scan(scan);
  }
  result.index = builder.finish_index();
  return result;
}

std::unique_ptr<ByteSource> open_decoded(const CompressedFile& file, const SeekIndex& index,
                                         std::uint64_t decoded_offset) {
  FARO_CHECK(!index.points.empty() && index.points.front().decoded_offset <= decoded_offset);
  const auto next_point = std::partition_point(
      index.points.begin() + 1, index.points.end(),
      [&](const SeekPoint& point) { return point.decoded_offset < decoded_offset; });
  const std::span<const SeekPoint> points(next_point - 1, index.points.end());
  auto source = std::make_unique<IndexedSource>(file, points, index.decoded_size);
  discard_bytes(*source, decoded_offset - points.front().decoded_offset);
  return source;
}

}  // namespace faro
