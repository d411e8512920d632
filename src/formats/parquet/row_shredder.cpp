#include "formats/parquet/row_shredder.hpp"

#include <fmt/format.h>

#include <span>

#include "types/json_text.hpp"
#include "util/byte_compare.hpp"
#include "util/utf8.hpp"

namespace faro {
namespace {

using Shape = ParquetField::Shape;

constexpr int max_int64_precision = 18;

ColumnType get_integer_type(const Schema& schema) {
  switch (schema.logical) {
    case Logical::date: return {TypeId::date};
    case Logical::timestamp:
    case Logical::timestamp_utc:  // Parquet has no timestamps in seconds.
      return ColumnType::make_timestamp(std::max(schema.scale, 3),
                                        schema.logical == Logical::timestamp_utc);
    case Logical::decimal:
      return ColumnType::make_decimal(
          schema.precision > 0 ? schema.precision : ColumnType::max_precision, schema.scale);
    default:
      return parse_type(fmt::format("{}int{}", schema.kind == Kind::unsigned_integer ? "u" : "",
                                    8 * schema.width));
  }
}

ColumnType get_leaf_type(const Schema& schema) {
  switch (schema.kind) {
    case Kind::null:
    case Kind::record: return {};
    case Kind::boolean: return {TypeId::boolean};
    case Kind::floating_point: return {schema.width == 4 ? TypeId::float32 : TypeId::float64};
    case Kind::text:
    case Kind::variant: return {TypeId::text};
    case Kind::bytes: return {TypeId::bytes};
    default: return get_integer_type(schema);
  }
}

PhysicalType get_physical_type(const ColumnType& type) {
  if (type.is_string()) return PhysicalType::byte_array;
  switch (type.id) {
    case TypeId::boolean: return PhysicalType::boolean;
    case TypeId::float32: return PhysicalType::float32;
    case TypeId::float64: return PhysicalType::float64;
    case TypeId::decimal:
      return type.precision <= max_int64_precision ? PhysicalType::int64
                                                   : PhysicalType::fixed_byte_array;
    default: return type.get_width() <= 4 ? PhysicalType::int32 : PhysicalType::int64;
  }
}

Int128 read_wide_integer(const char*& cursor, const Schema& type) {
  if (type.width == sizeof(Int128)) return load<Int128>(std::exchange(cursor, cursor + type.width));
  return read_integer(cursor, type.width, type.kind != Kind::unsigned_integer);
}

std::int64_t convert_to_milliseconds(std::int64_t seconds) {
  std::int64_t milliseconds = 0;
  if (__builtin_mul_overflow(seconds, 1000, &milliseconds))
    throw Error(fmt::format("Parquet cannot store a timestamp of {} seconds", seconds));
  return milliseconds;
}

void check_padded_text(std::string_view text) {
  const auto ascii_count = static_cast<std::size_t>(
      std::countr_one(extract_bitmask(load<ByteVector16>(text.data()) < 0x80)));
  if (ascii_count < text.size() && !is_valid_utf8(text)) throw_invalid_utf8(text, "Parquet");
}

}  // namespace

RowShredder::RowShredder(const RecordType& type)
    : columns_(get_output_columns(type)), has_custom_text_(type.text_form == TextForm::custom) {
  for (const Schema& column : columns_) nodes_.push_back(make_node(column, column.name, 0));
}

RowShredder::Node RowShredder::make_node(const Schema& schema, std::string name,
                                         std::int16_t repetition_level) {
  const Schema* type = &schema;
  while (type->kind == Kind::optional) type = type->children.data();
  Node node{.schema = &schema,
            .field = {std::move(name), type != &schema},
            .is_json = type->kind == Kind::variant,
            .first_leaf = leaf_count_};
  if (type->kind == Kind::array || type->kind == Kind::map) {
    node.repetition_level = ++repetition_level;
    const Schema& element = type->children.front();
    // The key of a Parquet map cannot be null.
    const Kind key_kind = type->kind == Kind::map ? element.children[0].kind : Kind::null;
    if (key_kind == Kind::null || key_kind == Kind::optional || key_kind == Kind::variant) {
      node.field.shape = Shape::list;
      node.children.push_back(make_node(element, "element", repetition_level));
    } else {
      node.field.shape = Shape::map;
      node.children.push_back(make_node(element.children[0], "key", repetition_level));
      node.children.push_back(make_node(element.children[1], "value", repetition_level));
    }
  } else if (type->kind == Kind::record && !type->children.empty()) {
    node.field.shape = Shape::group;
    for (const Schema& field : type->children)
      node.children.push_back(make_node(field, field.name, repetition_level));
  } else {
    node.field.type = get_leaf_type(*type);
    node.field.physical_type = get_physical_type(node.field.type);
    if (node.is_json || node.field.type.id == TypeId::null) node.field.is_optional = true;
    ++leaf_count_;
  }
  node.end_leaf = leaf_count_;
  return node;
}

ParquetField RowShredder::make_field(const Node& node) {
  ParquetField field = node.field;
  for (const Node& child : node.children) field.children.push_back(make_field(child));
  return field;
}

std::vector<ParquetField> RowShredder::get_fields() const {
  std::vector<ParquetField> fields;
  for (const Node& node : nodes_) fields.push_back(make_field(node));
  return fields;
}

const char* RowShredder::copy_bytes(std::string_view bytes) {
  auto* const copy = static_cast<char*>(converted_values_.allocate(bytes.size(), 1));
  bytes.copy(copy, bytes.size());
  return copy;
}

inline void RowShredder::append_levels(const Node& node, Levels levels) {
  for (std::size_t i = node.first_leaf; i < node.end_leaf; ++i) {
    leaves_[i].definition_levels.append_raw(levels.definition);
    leaves_[i].repetition_levels.append_raw(levels.repetition);
  }
}

inline void RowShredder::append_leaf_value(const Node& node, const Schema& type,
                                           const char*& cursor) {
  Buffer& values = leaves_[node.first_leaf].values;
  switch (node.field.physical_type) {
    case PhysicalType::byte_array: {
      std::string_view bytes;
      if (node.is_json) {
        Buffer json;
        print_json(json, type, cursor);
        bytes = {copy_bytes(json.view()), json.size()};
      } else {
        bytes = read_length_prefixed(cursor);
        if (type.kind == Kind::text) check_padded_text(bytes);
      }
      return values.append_raw(ByteArray{static_cast<std::uint32_t>(bytes.size()), bytes.data()});
    }
    case PhysicalType::int32:
      return values.append_raw(static_cast<std::int32_t>(read_wide_integer(cursor, type)));
    case PhysicalType::int64: {
      const auto number = static_cast<std::int64_t>(read_wide_integer(cursor, type));
      return values.append_raw(
          type.scale == node.field.type.scale ? number : convert_to_milliseconds(number));
    }
    case PhysicalType::fixed_byte_array: {
      auto bytes = std::bit_cast<std::array<char, sizeof(Int128)>>(read_wide_integer(cursor, type));
      std::ranges::reverse(bytes);
      return values.append_raw(copy_bytes({bytes.data(), bytes.size()}));
    }
    default: return values.append({std::exchange(cursor, cursor + type.width), type.width});
  }
}

inline void RowShredder::shred_value(const Node& node, const char*& cursor, Levels levels) {
  const Schema* const type = resolve_value_type(*node.schema, cursor);
  const bool is_leaf = node.field.shape == Shape::leaf;
  if (type == nullptr || (is_leaf && node.field.type.id == TypeId::null))
    return append_levels(node, levels);
  if (node.field.is_optional) ++levels.definition;
  if (!is_leaf) return shred_nested_value(node, cursor, levels);
  append_levels(node, levels);
  append_leaf_value(node, *type, cursor);
}

void RowShredder::shred_nested_value(const Node& node, const char*& cursor, Levels levels) {
  const std::uint64_t count = node.field.shape == Shape::group ? 1 : read_varint(cursor);
  if (count == 0) return append_levels(node, levels);
  if (node.field.shape != Shape::group) ++levels.definition;
  for (std::uint64_t i = 0; i < count; ++i, levels.repetition = node.repetition_level) {
    for (const Node& child : node.children) shred_value(child, cursor, levels);
  }
}

void RowShredder::write_rows(std::string_view rows, std::uint64_t row_count,
                             ParquetWriter& writer) {
  thread_local std::vector<LeafBuffers> shared_leaves;  // A task may have many writers.
  if (shared_leaves.size() < leaf_count_) shared_leaves.resize(leaf_count_);
  leaves_ = shared_leaves.data();
  for (LeafBuffers& leaf : std::span(leaves_, leaf_count_)) {
    leaf.definition_levels.clear();
    leaf.repetition_levels.clear();
    leaf.values.clear();
    leaf.values.reserve_tail(1);  // Arrow requires an address even if all values are null.
  }
  for (const char* cursor = rows.data(); row_count > 0; --row_count) {
    for (const Node& node : nodes_) shred_value(node, cursor, {});
    if (has_custom_text_) read_length_prefixed(cursor);
  }
  for (std::size_t i = 0; i < leaf_count_; ++i) {
    LeafBuffers& leaf = leaves_[i];
    writer.write_levels(
        i, leaf.definition_levels.size() / sizeof(std::int16_t),
        {reinterpret_cast<std::int16_t*>(leaf.definition_levels.data()),
         reinterpret_cast<std::int16_t*>(leaf.repetition_levels.data()), leaf.values.data()});
  }
  converted_values_.release();
}

}  // namespace faro
