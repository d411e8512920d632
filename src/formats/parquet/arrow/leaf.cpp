// Maps the name and type of a Parquet leaf column to those of a table's column.
#include <parquet/schema.h>

#include <bit>

#include "module.hpp"

namespace faro {
namespace {

using parquet::LogicalType;
using parquet::schema::Node;

int get_time_scale(LogicalType::TimeUnit::unit unit) {
  return unit == LogicalType::TimeUnit::MILLIS ? 3
                                               : (unit == LogicalType::TimeUnit::MICROS ? 6 : 9);
}

ColumnType get_unannotated_type(PhysicalType type) {
  switch (type) {
    case PhysicalType::boolean: return {TypeId::boolean};
    case PhysicalType::int32: return {TypeId::int32};
    case PhysicalType::int64: return {TypeId::int64};
    case PhysicalType::int96: return ColumnType::make_timestamp();
    case PhysicalType::float32: return {TypeId::float32};
    case PhysicalType::float64: return {TypeId::float64};
    default: return {TypeId::bytes};
  }
}

/// Returns nothing for an unsupported type. Sets the conversion of `leaf`.
std::optional<ColumnType> get_value_type(const LogicalType& type, ParquetLeaf& leaf) {
  switch (type.type()) {
    case LogicalType::Type::NONE:
    case LogicalType::Type::BSON: return get_unannotated_type(leaf.physical_type);
    case LogicalType::Type::NIL: return ColumnType{};
    case LogicalType::Type::STRING:
    case LogicalType::Type::ENUM:
    case LogicalType::Type::JSON: return ColumnType{TypeId::text};
    case LogicalType::Type::DATE: return ColumnType{TypeId::date};
    case LogicalType::Type::INT: {
      const auto& integer = static_cast<const parquet::IntLogicalType&>(type);
      const auto smallest = static_cast<int>(integer.is_signed() ? TypeId::int8 : TypeId::uint8);
      return ColumnType{static_cast<TypeId>(
          smallest + std::countr_zero(static_cast<unsigned>(integer.bit_width() / 8)))};
    }
    case LogicalType::Type::DECIMAL: {
      const auto& decimal = static_cast<const parquet::DecimalLogicalType&>(type);
      if (decimal.precision() > ColumnType::max_precision) return std::nullopt;
      return ColumnType::make_decimal(decimal.precision(), decimal.scale());
    }
    case LogicalType::Type::TIMESTAMP: {
      const auto& time = static_cast<const parquet::TimestampLogicalType&>(type);
      return ColumnType::make_timestamp(get_time_scale(time.time_unit()),
                                        time.is_adjusted_to_utc());
    }
    case LogicalType::Type::TIME:
      leaf.conversion = ParquetLeaf::Conversion::time;
      leaf.time_scale =
          get_time_scale(static_cast<const parquet::TimeLogicalType&>(type).time_unit());
      return ColumnType{TypeId::text};
    case LogicalType::Type::UUID:
      leaf.conversion = ParquetLeaf::Conversion::uuid;
      return ColumnType{TypeId::text};
    case LogicalType::Type::FLOAT16:
      leaf.conversion = ParquetLeaf::Conversion::float16;
      return ColumnType{TypeId::float32};
    default: return std::nullopt;
  }
}

/// Whether the name of a node is only part of the encoding of a list or map, by the
/// backward-compatibility rules of Parquet's LogicalTypes.md.
bool is_structural_node(const Node& node) {
  const Node& parent = *node.parent();
  if (parent.parent() == nullptr) return false;
  if (parent.logical_type()->is_list() || parent.logical_type()->is_map())
    return node.is_repeated();
  return parent.parent()->logical_type()->is_list() && parent.is_repeated() &&
         static_cast<const parquet::schema::GroupNode&>(parent).field_count() == 1 &&
         parent.name() != "array" && !parent.name().ends_with("_tuple");
}

}  // namespace

ParquetLeaf describe_leaf(const parquet::ColumnDescriptor& descriptor) {
  ParquetLeaf leaf{.column = {"", {}, descriptor.max_definition_level() > 0},
                   .physical_type = static_cast<PhysicalType>(descriptor.physical_type()),
                   .fixed_size = static_cast<std::size_t>(std::max(descriptor.type_length(), 0)),
                   .max_definition_level = descriptor.max_definition_level()};
  if (const std::optional<ColumnType> type = get_value_type(*descriptor.logical_type(), leaf)) {
    leaf.column.type = leaf.value_type = *type;
  } else {
    leaf.column.unsupported_reason =
        "Faro does not read the Parquet type " + descriptor.logical_type()->ToString();
  }
  int level = leaf.max_definition_level;
  std::string separator;
  for (const Node* node = descriptor.schema_node().get(); node->parent() != nullptr;
       node = node->parent()) {
    if (!is_structural_node(*node))
      leaf.column.name.insert(0, node->name() + std::exchange(separator, "."));
    if (node->is_repeated()) {
      leaf.list_levels.insert(leaf.list_levels.begin(), level);
      leaf.column.type = ColumnType::make_list(std::move(leaf.column.type));
    }
    if (!node->is_required()) --level;
  }
  return leaf;
}

}  // namespace faro
