#include "formats/jsonl/json_values.hpp"

#include "types/column_values.hpp"

namespace faro {
namespace {

bool append_array(const JsonColumn& column, const JsonToken& array) {
  const JsonColumn elements{&column.builder->get_elements(), column.parses_strings};
  bool is_valid = true;
  std::size_t element_count = 0;
  for_each_child(array, [&](const JsonToken& element) {
    is_valid = is_valid && append_token(elements, element);
    ++element_count;
  });
  const ColumnType& type = column.builder->get_type();
  if (!is_valid || (type.id == TypeId::fixed_list && element_count != type.list_size)) return false;
  column.builder->end_list();
  return true;
}

}  // namespace

bool append_any_literal(ColumnBuilder& builder, std::string_view literal) {
  const JsonLiteral type = classify_literal(literal);
  if (type == JsonLiteral::null_value) builder.append_null();
  return type == JsonLiteral::null_value ||
         (type != JsonLiteral::invalid && append_parsed(builder, literal));
}

bool append_parsed_string(const JsonColumn& column, std::string_view text) {
  const TypeId id = column.builder->get_type().id;
  return (column.parses_strings || id == TypeId::date || id == TypeId::timestamp) &&
         append_parsed(*column.builder, text);
}

bool append_token(const JsonColumn& column, const JsonToken& token) {
  const ColumnType& type = column.builder->get_type();
  if (token.type == JsonToken::Type::literal) return append_literal(*column.builder, token.source);
  if (token.type == JsonToken::Type::string) return append_string(column, token.text);
  if (token.type == JsonToken::Type::array && type.is_list()) return append_array(column, token);
  return token.is_container() && type.is_string() && append_string(column, token.source);
}

}  // namespace faro
