#include "key_fields.hpp"

#include <faro/hash.hpp>

namespace streaming {

KeyFields::KeyFields(const std::string& options, std::string separator)
    : separator_(std::move(separator)) {
  FieldOrder default_order;
  bool expects_range = false;
  for (const std::string_view option : faro::words(options)) {
    if (std::exchange(expects_range, option == "-k")) {
      add_range(option);
    } else if (option.starts_with("-k") && option != "-k") {
      add_range(option.substr(2));
    } else if (option == "-n" || option == "-r" || option == "-nr" || option == "-rn") {
      default_order = {default_order.numeric || option != "-r",
                       default_order.reverse || option != "-n"};
    } else if (option != "-k") {
      throw faro::UsageError("the key-field option " + faro::quote(option) +
                             " is not -k, -n or -r");
    }
  }
  if (ranges_.empty()) add_range("1");
  for (Range& range : ranges_) {
    if (!range.order.numeric && !range.order.reverse) range.order = default_order;
  }
}

void KeyFields::add_range(std::string_view definition) {
  const KeyRange range(definition, "nr");
  ranges_.push_back({range, {range.has('n'), range.has('r')}});
}

std::optional<std::string_view> KeyFields::find_field(std::string_view key,
                                                      std::size_t field_number) const {
  for (; field_number > 1; --field_number) {
    const std::size_t separator_position = key.find(separator_);
    if (separator_position == std::string_view::npos) return std::nullopt;
    key.remove_prefix(separator_position + separator_.size());
  }
  return key.substr(0, key.find(separator_));
}

std::optional<std::string_view> KeyFields::select_range(std::string_view key,
                                                        const Range& range) const {
  const auto get_offset = [&](std::string_view field) {
    return static_cast<std::size_t>(field.data() - key.data());
  };
  const std::optional<std::string_view> first_field = find_field(key, range.start.field);
  if (!first_field) return std::nullopt;
  const std::size_t begin =
      get_offset(*first_field) + std::min(range.start.character.value_or(1) - 1, key.size() + 1);
  if (begin > key.size()) return std::nullopt;
  std::size_t end = key.size();
  if (const auto last_field = range.end ? find_field(key, range.end->field) : std::nullopt) {
    const std::size_t character_count = range.end->character.value_or(0);
    end = get_offset(*last_field) +
          (character_count == 0 ? last_field->size() : std::min(character_count, key.size()));
  }
  return key.substr(begin, std::max(begin, end) - begin);
}

std::uint32_t KeyFields::compute_hash(std::string_view key) const {
  std::uint32_t hash = 0;
  for (const Range& range : ranges_)
    hash = faro::hash_bytes(select_range(key, range).value_or(""), hash);
  return hash;
}

void KeyFields::encode_key(std::string_view key, faro::KeyBuilder& encoded) const {
  encoded.clear();
  for (const Range& range : ranges_) {
    const std::optional<std::string_view> selected = select_range(key, range);
    encoded.add(selected.has_value(), range.order.reverse);
    if (selected) add_field(encoded, *selected, range.order);
  }
}

}  // namespace streaming
