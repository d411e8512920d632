#include <faro/json_lines.hpp>
#include <faro/lines.hpp>

#include "formats/jsonl/jsonl_table.hpp"
#include "formats/jsonl/object_reader.hpp"
#include "util/scan.hpp"
#include "util/utf8.hpp"

namespace faro {
namespace {

/// Returns the line at `start`, which must be padded and have a line end.
std::string_view get_line_at(const char* start) {
  for (const char* end = start;; end += sizeof(ByteVector16)) {
    const auto bytes = load<ByteVector16>(end);
    if (const std::uint32_t mask = extract_bitmask((bytes == '\n') | (bytes == '\r')))
      return {start, end + std::countr_zero(mask)};
  }
}

class JsonSplitReader {
 public:
  JsonSplitReader(Split& split, const TableScan& scan, const detail::LocatedBatchConsumer& consume)
      : split_(split),
        consume_(consume),
        blocks_(split, split.begin),
        parser_(split.options.record_limit),
        batch_(scan.columns),
        objects_(scan, batch_),
        // Nulls take no space in the input, so a block of short lines could fill much memory.
        max_row_count_(
            std::clamp<std::size_t>(RecordBatch::preferred_bytes / (scan.columns.size() + 1) / 4, 1,
                                    RecordBatch::preferred_row_count)) {}

  void read_blocks() {
    while (!(block_ = blocks_.next()).empty()) {
      const std::uint64_t remaining_bytes = split_.end - std::min(split_.end, blocks_.get_offset());
      read_lines(block_.data() + std::min<std::uint64_t>(block_.size(), remaining_bytes));
      if (remaining_bytes <= block_.size()) break;
    }
  }

 private:
  /// Reads the lines of the block that start before `end`.
  void read_lines(const char* end) {
    const bool can_match = is_valid_utf8(block_);
    for (const char* start = block_.data(); start < end; ++start) {
      if (is_line_end(*start)) continue;
      if (const char* const line_end = can_match ? pattern_.append_row(start) : nullptr) {
        mismatch_count_ = 0;
        end_row(start);
        start = line_end;
      } else {
        const std::string_view line = get_line_at(start);
        parse_line(line);
        start += line.size();
      }
    }
    flush_batch();
  }

  void parse_line(std::string_view line) {
    batch_.discard_partial_row();
    if (trim(line).empty()) return;
    try {
      objects_.append_row(parser_.parse_object(line));
    } catch (const BadRecord& error) {
      batch_.discard_partial_row();
      flush_batch();  // An error in an earlier row is reported first.
      return split_.reject(locate_line(line.data()).position, line, error.what());
    }
    // One unusual line does not replace the pattern, and irregular input rarely builds one.
    if (++mismatch_count_ > 1 && std::has_single_bit(mismatch_count_))
      pattern_ = objects_.make_pattern(line);
    end_row(line.data());
  }

  void end_row(const char* line_start) {
    line_starts_.push_back(line_start);
    batch_.end_rows();
    if (line_starts_.size() == max_row_count_) flush_batch();
  }

  void flush_batch() {
    batch_.flush([&](const RecordBatch& batch) {
      consume_(batch, [&](std::size_t row) { return locate_line(line_starts_[row]); });
    });
    line_starts_.clear();
  }

  RecordLocation locate_line(const char* start) const {
    return {split_.line_at(blocks_.get_offset() + static_cast<std::size_t>(start - block_.data())),
            std::string(get_line_at(start))};
  }

  Split& split_;
  const detail::LocatedBatchConsumer& consume_;
  detail::LineBlocks blocks_;
  std::string_view block_;
  JsonParser parser_;
  BatchBuilder batch_;
  ObjectReader objects_;
  LinePattern pattern_;
  std::uint64_t mismatch_count_ = 0;  // Of consecutive lines that the pattern did not match.
  std::size_t max_row_count_;
  std::vector<const char*> line_starts_;  // Of the batch's rows.
};

}  // namespace

void scan_json_lines(Split& split, const TableScan& scan,
                     const detail::LocatedBatchConsumer& consume) {
  JsonSplitReader(split, scan, consume).read_blocks();
}

void detail::read_json_lines(Split& split, const TableSchema& columns,
                             const LocatedBatchConsumer& consume) {
  scan_json_lines(split, {.columns = columns, .options = {.types = columns}}, consume);
}

}  // namespace faro
