#include "formats/jsonl/line_pattern.hpp"

#include "util/scan.hpp"

namespace faro {
namespace {

/// Returns the first quote, backslash or control character.
inline const char* find_special_character(const char* start) {
  for (;; start += sizeof(ByteVector16)) {
    const auto bytes = load<ByteVector16>(start);
    if (const std::uint32_t mask =
            extract_bitmask((bytes == '"') | (bytes == '\\') | (bytes < ' ')))
      return start + std::countr_zero(mask);
  }
}

/// Reads or skips the scalar at `cursor`. A string that must be unescaped does not match.
inline bool match_scalar(const char*& cursor, const JsonColumn* column) {
  const char* const start = cursor;
  if (*start != '"') {
    cursor = find_literal_end(start);
    return cursor != start &&
           (column == nullptr || append_literal(*column->builder, {start, cursor}));
  }
  const char* end = find_special_character(start + 1);
  while (*end != '"') [[unlikely]] {
      if (column != nullptr || *end != '\\' || static_cast<unsigned char>(end[1]) < ' ')
        return false;
      end = find_special_character(end + 2);
    }
  cursor = end + 1;
  return column == nullptr || append_string(*column, {start + 1, end});
}

}  // namespace

LinePattern::LinePattern(std::string_view line, std::span<const JsonToken> tokens,
                         std::span<const Slot> slots, std::vector<ColumnBuilder*> missing_columns)
    : missing_columns_(std::move(missing_columns)) {
  const char* constant_start = line.data();
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].is_container() || slots[i].is_constant) continue;
    const std::string_view source = tokens[i].source;
    steps_.push_back({add_constant({constant_start, source.data()}), slots[i].column});
    constant_start = source.data() + source.size();
  }
  suffix_ = add_constant({constant_start, line.data() + line.size()});
}

LinePattern::Constant LinePattern::add_constant(std::string_view text) {
  text_.append(text);
  return {text_.size() - text.size(), text.size()};
}

// A constant has no line end, so the comparison stops within the padded line.
inline bool LinePattern::skip_constant(const char*& cursor, Constant constant) const {
  const char* const expected = text_.data() + constant.offset;
  const char* const actual = std::exchange(cursor, cursor + constant.size);
  const auto equal_count =
      static_cast<std::size_t>(std::countr_one(get_equal_mask(actual, expected)));
  return equal_count >= constant.size ||
         get_common_prefix_length(actual, expected, equal_count, constant.size) == constant.size;
}

const char* LinePattern::append_row(const char* start) const {
  if (text_.empty()) return nullptr;
  const char* cursor = start;
  for (const Step& step : steps_) {
    if (!skip_constant(cursor, step.prefix) || !match_scalar(cursor, step.column)) return nullptr;
  }
  if (!skip_constant(cursor, suffix_) || !is_line_end(*cursor)) return nullptr;
  for (ColumnBuilder* column : missing_columns_) column->append_null();
  return cursor;
}

}  // namespace faro
