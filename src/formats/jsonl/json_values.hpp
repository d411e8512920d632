// Appends JSON values to columns. A function that returns false may have appended part of a list.
#pragma once

#include <faro/record_batch.hpp>
#include <faro/text.hpp>

#include "formats/jsonl/json_parser.hpp"
#include "util/plain_numbers.hpp"

namespace faro {

struct JsonColumn {
  ColumnBuilder* builder;
  /// Whether a string such as "12" may be a number or boolean. Only a type that the user has set
  /// allows that.
  bool parses_strings;
};

bool append_any_literal(ColumnBuilder& builder, std::string_view literal);

/// `literal` must be padded and not empty.
inline bool append_literal(ColumnBuilder& builder, std::string_view literal) {
  const TypeId id = builder.get_type().id;
  if (std::int64_t number = 0; id == TypeId::int64 && parse_plain_integer(literal, number)) {
    builder.append_value(number);
    return true;
  }
  if (double number = 0; id == TypeId::float64 && parse_plain_decimal(literal, number)) {
    builder.append_value(number);
    return true;
  }
  return append_any_literal(builder, literal);
}

bool append_parsed_string(const JsonColumn& column, std::string_view text);

inline bool append_string(const JsonColumn& column, std::string_view text) {
  if (!column.builder->get_type().is_string()) return append_parsed_string(column, text);
  column.builder->append_string(text);
  return true;
}

/// A text column accepts any value, and stores the JSON text of one that is not a string.
bool append_token(const JsonColumn& column, const JsonToken& token);

}  // namespace faro
