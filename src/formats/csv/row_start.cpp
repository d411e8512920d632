#include "formats/csv/row_start.hpp"

#include "formats/csv/dialect.hpp"
#include "util/scan.hpp"

namespace faro {
namespace {

/// Returns nothing if the text from `offset` up to the split does not determine the state.
///
/// It scans that text twice: as if it began outside quotes, and as if inside. Either the two scans
/// reach the same state, or a quoted field above the size limit rules one out.
std::optional<bool> find_quote_state(Split& split, std::uint64_t offset,
                                     const CsvDialect& dialect) {
  std::array scanners = {FieldScanner{&dialect, false},
                         FieldScanner{&dialect, offset > dialect.data_offset}};
  detail::LineBlocks blocks(split, offset);
  Buffer storage;
  for (std::string_view block;
       !(block = blocks.next()).empty() && blocks.get_offset() < split.begin;) {
    const std::uint64_t remaining_bytes = split.begin - blocks.get_offset();
    if (block.size() > remaining_bytes)
      block = block.substr(0, block.find_first_of("\r\n", remaining_bytes - 1) + 1);
    for (FieldScanner& scanner : scanners) scanner.scan(block, storage);
    if (scanners[0].overlong_offset) scanners[0] = scanners[1];
    if (scanners[1].overlong_offset) scanners[1] = scanners[0];
  }
  if (scanners[0].is_in_quotes != scanners[1].is_in_quotes) return std::nullopt;
  return scanners[0].is_in_quotes;
}

}  // namespace

bool starts_in_quotes(Split& split, const CsvDialect& dialect) {
  if (split.first_record_offset || split.begin <= dialect.data_offset ||
      dialect.quote == InputOptions::no_quote)
    return false;
  // The third distance exceeds the longest quoted field, which decides a file without quotes.
  for (std::uint64_t distance = 1 << 14;; distance *= 33) {
    const std::uint64_t offset =
        split.begin - std::min(split.begin - dialect.data_offset, distance);
    if (const std::optional<bool> state = find_quote_state(split, offset, dialect)) return *state;
  }
}

std::uint64_t Csv::find_next_record(Split& split) const {
  const CsvDialect dialect = load_dialect(split, *this);
  const std::uint64_t start = split.first_record_offset.value_or(dialect.first_row_offset);
  if (start >= split.end) return start;
  const std::uint64_t end = std::exchange(split.end, Split::end_of_item);
  detail::LineBlocks blocks(split, start);
  FieldScanner scanner{&dialect};
  Buffer storage;
  for (std::string_view block; !(block = blocks.next()).empty() && !scanner.overlong_offset;) {
    const std::uint64_t offset = blocks.get_offset();
    // Without quotes, a block before the end cannot change the scanner's state.
    if (offset + block.size() < end && !scanner.is_in_quotes &&
        block.find(dialect.quote) == std::string_view::npos)
      continue;
    for (const std::uint32_t delimiter : scanner.scan(block, storage)) {
      if (offset + delimiter + 1 >= end && is_line_end(block[delimiter]))
        return offset + delimiter + 1;
    }
  }
  // The split in which the last row starts reports its open quote, if it has one.
  return std::max(end, blocks.get_offset());
}

}  // namespace faro
