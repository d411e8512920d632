#pragma once

#include <faro/csv.hpp>

#include "util/detail_names.hpp"

namespace faro {

using detail::CsvDialect;

/// A longer quoted field is treated as a quote that was never closed. The limit also lets a split
/// find its first row without reading all earlier data.
inline constexpr std::int64_t max_quoted_field_size = 16 << 20;

/// Whether the escape character before `next` escapes it. Otherwise both are ordinary text.
inline bool is_escapable(char next, const CsvDialect& dialect) {
  return next == dialect.escape || next == dialect.separator ||
         (next == dialect.quote && next != InputOptions::no_quote);
}

/// Finds where fields end in blocks of whole lines. A quote opens a field only at its start.
struct FieldScanner {
  const CsvDialect* dialect;
  bool is_in_quotes = false;
  /// The offset of the open quote relative to the next block, and so never positive.
  std::int64_t open_quote_offset = 0;
  /// The offset of the opening quote of a field that is too long.
  std::optional<std::int64_t> overlong_offset{};
  /// In the last block: the offsets of closing quotes that text follows, and of quoted line ends.
  std::vector<std::uint32_t> stray_quotes{};
  std::vector<std::uint32_t> quoted_line_ends{};

  /// Returns the separators and line ends that are outside quotes. `storage` holds the result.
  std::span<const std::uint32_t> scan(std::string_view block, Buffer& storage);

 private:
  std::size_t erase_quoted(std::string_view block, std::span<std::uint32_t> delimiters);
  void check_field_size(std::int64_t offset);
};

}  // namespace faro
