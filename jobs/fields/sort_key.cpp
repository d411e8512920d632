#include "sort_key.hpp"

namespace {

bool is_blank(char c) { return c == ' ' || c == '\t'; }

std::size_t skip_blanks(std::string_view line, std::size_t index) {
  while (index < line.size() && is_blank(line[index])) ++index;
  return index;
}

}  // namespace

SortKey::SortKey(std::string_view definition, FieldOrder default_order,
                 std::optional<char> separator)
    : range_(definition, "bgnr"),
      skips_start_blanks_(range_.start.has('b')),
      skips_end_blanks_(range_.end && range_.end->has('b')),
      order_{range_.has('n'), range_.has('r'), range_.has('g')},
      separator_(separator) {
  if (!range_.has('b') && order_ == FieldOrder{}) order_ = default_order;
  if (order_.numeric && order_.general_numeric)
    throw faro::UsageError("-g and -n cannot apply to the same key");
}

std::size_t SortKey::find_field_end(std::string_view line, std::size_t field_start) const {
  if (separator_) return std::min(line.find(*separator_, field_start), line.size());
  std::size_t index = skip_blanks(line, field_start);
  while (index < line.size() && !is_blank(line[index])) ++index;
  return index;
}

std::size_t SortKey::find_next_field(std::string_view line, std::size_t field_start) const {
  return std::min(find_field_end(line, field_start) + (separator_ ? 1 : 0), line.size());
}

void SortKey::add_to(faro::KeyBuilder& key, std::string_view line) const {
  const auto skip_fields = [&](std::size_t index, std::size_t field_count) {
    for (; field_count > 0 && index < line.size(); --field_count)
      index = find_next_field(line, index);
    return index;
  };
  const auto skip_characters = [&](std::size_t index, bool skips_blanks,
                                   std::size_t character_count) {
    if (skips_blanks) index = skip_blanks(line, index);
    return index + std::min(character_count, line.size() - index);
  };
  const std::size_t first_field_start = skip_fields(0, range_.start.field - 1);
  std::size_t begin = skip_characters(first_field_start, skips_start_blanks_,
                                      range_.start.character.value_or(1) - 1);
  std::size_t end = line.size();
  if (range_.end) {
    const std::size_t last_field_start =
        range_.end->field >= range_.start.field
            ? skip_fields(first_field_start, range_.end->field - range_.start.field)
            : skip_fields(0, range_.end->field - 1);
    const std::size_t character_count = range_.end->character.value_or(0);
    end = character_count == 0
              ? find_field_end(line, last_field_start)
              : skip_characters(last_field_start, skips_end_blanks_, character_count);
  }
  if (order_.numeric) begin = skip_blanks(line, begin);
  add_field(key, line.substr(begin, std::max(begin, end) - begin), order_);
}
