// Tokenises a line with simdjson.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "util/byte_compare.hpp"

namespace faro {

/// A value in a line. An array's elements or an object's members directly follow its token.
struct JsonToken {
  enum class Type : std::uint8_t {
    literal,  ///< A number, true, false or null. It is validated by `classify_literal`.
    string,
    invalid_string,  ///< It has an invalid escape sequence.
    array,
    object,
  };

  Type type = Type::literal;
  std::uint32_t token_count = 1;  ///< Including those of its descendants.
  std::string_view key{};         ///< Its unescaped name, if it is a member of an object.
  std::string_view source{};      ///< Its JSON text in the line.
  std::string_view text{};        ///< For a string, the unescaped value.

  bool is_null() const { return type == Type::literal && source == "null"; }
  bool is_container() const { return type >= Type::array; }
};

/// Calls `visit` for each element or member of a token that is in a parser's result.
void for_each_child(const JsonToken& container, auto&& visit) {
  const JsonToken* const end = &container + container.token_count;
  for (const JsonToken* child = &container + 1; child != end; child += child->token_count)
    visit(*child);
}

class JsonParser {
 public:
  static constexpr int max_depth = 64;

  /// `record_limit` bounds the memory of a line's tokens.
  explicit JsonParser(std::size_t record_limit);
  ~JsonParser();

  /// Parses a padded line, and returns its tokens, of which the first is the object. They remain
  /// valid until the next call. Throws BadRecord unless the line is exactly one object.
  std::span<const JsonToken> parse_object(std::string_view line);

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

enum class JsonLiteral { invalid, null_value, boolean, integer, real };

/// `NaN`, `Infinity` and `-Infinity` are real numbers, as in Python's json module.
JsonLiteral classify_literal(std::string_view literal);

/// Returns the end of the letters, digits, signs and points at `start`, in a padded line that has a
/// line end.
inline const char* find_literal_end(const char* start) {
  for (;; start += sizeof(ByteVector16)) {
    const auto bytes = load<ByteVector16>(start);
    const std::uint32_t mask = extract_bitmask((bytes - '0' < 10) | ((bytes | 0x20) - 'a' < 26) |
                                               (bytes - '-' < 2) | (bytes == '+'));
    if (mask != 0xFFFF) return start + std::countr_one(mask);
  }
}

}  // namespace faro
