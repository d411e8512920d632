#include "formats/csv/field_scanner.hpp"

#include "util/scan.hpp"

namespace faro {
namespace {

/// Returns a copy of `block` in which no escaped character is a delimiter.
std::string_view mask_escaped(std::string_view block, const CsvDialect& dialect, Buffer& copy) {
  copy.clear();
  copy.append(block);
  for (std::size_t i = 0; (i = block.find(dialect.escape, i)) != std::string_view::npos; ++i) {
    if (is_escapable(block[i + 1], dialect)) copy.data()[++i] = dialect.escape;
  }
  return copy.view();
}

}  // namespace

std::span<const std::uint32_t> FieldScanner::scan(std::string_view block, Buffer& storage) {
  stray_quotes.clear();
  quoted_line_ends.clear();
  Buffer masked;
  if (dialect->escape != 0) block = mask_escaped(block, *dialect, masked);
  const bool has_quotes = dialect->quote != InputOptions::no_quote &&
                          block.find(dialect->quote) != std::string_view::npos;
  if (!has_quotes && !is_in_quotes)
    return find_delimiters(block, dialect->separator, dialect->separator, storage);

  std::span<std::uint32_t> delimiters;
  if (has_quotes) {
    delimiters = find_delimiters(block, dialect->separator, dialect->quote, storage);
    delimiters = delimiters.first(erase_quoted(block, delimiters));
  }
  if (is_in_quotes) check_field_size(std::ssize(block));
  open_quote_offset -= std::ssize(block);
  return delimiters;
}

void FieldScanner::check_field_size(std::int64_t offset) {
  if (offset - open_quote_offset > max_quoted_field_size && !overlong_offset)
    overlong_offset = open_quote_offset;
}

std::size_t FieldScanner::erase_quoted(std::string_view block,
                                       std::span<std::uint32_t> delimiters) {
  const char quote = dialect->quote;
  std::size_t kept_count = 0;
  std::uint32_t field_start = 0;
  for (std::size_t i = 0; i < delimiters.size(); ++i) {
    const std::uint32_t offset = delimiters[i];
    if (block[offset] != quote && !is_in_quotes) {
      delimiters[kept_count++] = offset;
      field_start = offset + 1;
    } else if (block[offset] != quote) {
      if (is_line_end(block[offset])) quoted_line_ends.push_back(offset);
    } else if (!is_in_quotes) {
      is_in_quotes = trim(block.substr(field_start, offset - field_start)).empty();
      open_quote_offset = offset;
    } else if (block[offset + 1] == quote) {
      ++i;
    } else {
      is_in_quotes = false;
      check_field_size(offset);
      field_start = offset;                          // No later quote can reopen this field.
      const std::uint32_t next = delimiters[i + 1];  // A line end terminates the block.
      if (block[next] == quote || !trim(block.substr(offset + 1, next - offset - 1)).empty())
        stray_quotes.push_back(offset);
    }
  }
  return kept_count;
}

}  // namespace faro
