#include <algorithm>

#include "codec/framings.hpp"
#include "codec/unit_scanner.hpp"

namespace faro {
namespace {

/// A file is not split if the probe must read more compressed bytes than this to find a boundary.
constexpr std::uint64_t max_probe_read_size = 8 << 20;
/// A file is not split if the probe finds no boundary within this many decoded bytes.
constexpr std::uint64_t max_probe_decoded_size = 256 << 20;
/// The probe continues past smaller initial units, such as a header line that was compressed alone.
constexpr std::uint64_t min_probe_decoded_size = 128 << 10;
/// Above this compressed size, even reading only the block headers is worth parallelising.
constexpr std::uint64_t max_sequential_scan_size = 64 << 20;

struct ProbeLimitExceeded {};

/// Adds the bytes that it reads to a counter, and throws if that exceeds `max_probe_read_size`.
class ReadLimitedSource final : public ByteSource {
 public:
  ReadLimitedSource(std::unique_ptr<ByteSource> source, std::uint64_t& total_count)
      : source_(std::move(source)), total_count_(total_count) {}

  std::size_t read(char* destination, std::size_t size) override {
    if (total_count_ > max_probe_read_size) throw ProbeLimitExceeded();
    const std::size_t count = source_->read(destination, std::min<std::size_t>(size, 1 << 18));
    total_count_ += count;
    return count;
  }

 private:
  std::unique_ptr<ByteSource> source_;
  std::uint64_t& total_count_;
};

SplitMode probe_initial_units(const CompressedFile& file, const Framing& framing) {
  std::uint64_t read_count = 0;
  CompressedFile limited_file = file;
  limited_file.open_raw = [&](std::uint64_t offset) {
    return std::make_unique<ReadLimitedSource>(file.open_raw(offset), read_count);
  };
  std::uint64_t decoded_count = 0;
  UnitScanner scanner(limited_file, framing, default_seek_spacing, [&](std::string_view bytes) {
    decoded_count += bytes.size();
    if (decoded_count > max_probe_decoded_size) throw ProbeLimitExceeded();
  });
  const SeekPoint& position = scanner.get_position();
  std::size_t nonempty_unit_count = 0;
  for (scanner.start_scan({}); scanner.has_unit();) {
    const std::uint64_t unit_offset = position.decoded_offset;
    if (unit_offset >= min_probe_decoded_size) break;
    scanner.measure_unit();
    if (position.decoded_offset > unit_offset) ++nonempty_unit_count;
  }
  if ((nonempty_unit_count < 2 && !scanner.has_unit()) ||
      position.decoded_offset > max_probe_decoded_size) {
    return SplitMode::single_stream;
  }
  if (framing.find_marker == nullptr)
    return scanner.is_decoding() ? SplitMode::single_stream : SplitMode::sequential_scan;
  // BGZF blocks are so small that skipping them reads the whole file.
  const bool is_sequential_scan_cheap =
      !scanner.is_decoding() && &framing != &gzip_framing && file.size <= max_sequential_scan_size;
  return is_sequential_scan_cheap ? SplitMode::sequential_scan : SplitMode::parallel_scan;
}

}  // namespace

SplitMode probe_split_mode(const CompressedFile& file) {
  try {
    const Framing& framing = detect_file_framing(file);
    if (file.size == 0 || &framing == &zlib_framing) return SplitMode::single_stream;
    // Searching for a second marker is much faster than decoding the first unit.
    if (framing.find_marker != nullptr && !find_first_marker(file, framing, 1, max_probe_read_size))
      return SplitMode::single_stream;
    return probe_initial_units(file, framing);
  } catch (const InvalidDataError&) {
    return SplitMode::single_stream;
  } catch (const ProbeLimitExceeded&) {
    return SplitMode::single_stream;
  }
}

}  // namespace faro
