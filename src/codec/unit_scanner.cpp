#include "codec/unit_scanner.hpp"

#include <algorithm>

namespace faro {

const Framing& detect_file_framing(const CompressedFile& file) {
  return file.codec.detect_framing(*file.open_reader(0));
}

std::unique_ptr<UnitDecoder> open_decoder(const CompressedFile& file, const Framing& framing,
                                          const SeekPoint& start) {
  return framing.make_decoder(file.open_reader(start.bit_offset / 8), start);
}

void add_seek_point(std::vector<SeekPoint>& points, const SeekPoint& point, std::uint64_t spacing) {
  if (points.empty() ||
      point.decoded_offset - points.back().decoded_offset >= std::max<std::uint64_t>(spacing, 1)) {
    points.push_back(point);
  }
}

std::optional<std::uint64_t> find_first_marker(const CompressedFile& file, const Framing& framing,
                                               std::uint64_t begin, std::uint64_t end) {
  ByteReader input(file.open_raw(begin), file.path, begin);
  while (input.offset() < end) {
    const std::string_view bytes =
        input.peek(max_marker_size).substr(0, end - input.offset() + max_marker_size - 1);
    if (bytes.size() < max_marker_size) break;
    if (const std::optional<std::uint64_t> marker = framing.find_marker(bytes)) {
      input.read_exact(*marker / 8);
      if (input.offset() >= end) break;
      return 8 * input.offset() + *marker % 8;
    }
    input.read_exact(bytes.size() - max_marker_size + 1);
  }
  return std::nullopt;
}

void UnitScanner::start_scan(const SeekPoint& start) {
  scan_ = {};
  scan_.end = {.bit_offset = start.bit_offset, .codec_state = start.codec_state};
  scan_.points = {scan_.end};
  pending_.clear();
  decoder_ = open_decoder(file_, framing_, start);
  advance_to_next_unit();
}

void UnitScanner::measure_unit() {
  add_seek_point(scan_.points, scan_.end, spacing_);
  const bool must_decode = scan_.is_decoded && on_decoded_;
  const std::uint64_t skipped_size = must_decode ? 0 : decoder_->try_skip_unit(file_);
  if (skipped_size == 0) decode_unit();
  scan_.end.decoded_offset += skipped_size;
  advance_to_next_unit();
}

RangeScan UnitScanner::finish_scan(std::uint64_t end_bit_offset) {
  while (has_unit_ && scan_.end.bit_offset < end_bit_offset) measure_unit();
  flush_pending_bytes();
  scan_.is_decoded = scan_.is_decoded && on_decoded_;
  scan_.combined_crc = decoder_->get_combined_crc();
  return std::move(scan_);
}

void UnitScanner::advance_to_next_unit() {
  has_unit_ = decoder_->find_next_unit();
  const std::uint64_t decoded_size = scan_.end.decoded_offset;
  scan_.end = decoder_->get_seek_point();
  scan_.end.decoded_offset = decoded_size;
}

void UnitScanner::decode_unit() {
  // Almost all false markers cause an error before the first batch is delivered.
  constexpr std::size_t batch_size = 256 << 10;
  decoder_->open_unit();
  for (;;) {
    const std::size_t capacity = batch_size - pending_.size();
    char* const tail = pending_.reserve_tail(capacity);
    const std::size_t count = decoder_->read_unit(tail, capacity);
    if (count == 0) return;
    if (scan_.end.decoded_offset == 0) scan_.is_decoded = true;
    scan_.end.decoded_offset += count;
    if (scan_.is_decoded && on_decoded_) pending_.commit_tail(tail + count);
    if (pending_.size() == batch_size) flush_pending_bytes();
  }
}

void UnitScanner::flush_pending_bytes() {
  if (pending_.empty()) return;
  has_delivered_bytes_ = true;
  on_decoded_(pending_.view());
  pending_.clear();
}

}  // namespace faro
