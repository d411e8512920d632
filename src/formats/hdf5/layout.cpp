#include "formats/hdf5/layout.hpp"

#include <faro/table_schema.hpp>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <set>

namespace faro::hdf5 {
namespace {

constexpr std::array<std::string_view, 13> kind_names = {
    "null",  "bool",  "int", "uint",     "vint",    "float", "text",
    "bytes", "array", "map", "optional", "variant", "record"};
constexpr std::array<std::string_view, 5> logical_names = {"none", "date", "timestamp",
                                                           "timestamp_utc", "decimal"};
constexpr std::array<std::string_view, 3> text_form_names = {"lines", "raw", "own"};

/// Whether it is a number, or an array of a fixed length of such elements, which may be optional.
bool has_fixed_shape(const Schema& schema) {
  if (schema.length == 0) return schema.width != 0;
  const Schema& element = schema.children.at(0);
  return has_fixed_shape(element.kind == Kind::optional ? element.children.at(0) : element);
}

/// Whether a null of this type can be stored as a placeholder: NaN, 0, or an empty text or array.
bool has_placeholder(const Schema& schema) {
  return schema.width != 0 || is_string(schema.kind) || schema.kind == Kind::array ||
         schema.kind == Kind::map;
}

class LayoutBuilder {
 public:
  LayoutBuilder(std::vector<Leaf>& leaves, int version) : leaves_(leaves), version_(version) {}

  /// Call this last, so that a mask does not take the name of a column.
  void name_null_masks() {
    for (Leaf& leaf : leaves_) {
      if (leaf.role != Leaf::Role::null_mask) continue;
      leaf.path = make_unique_path(leaf.masked_path +
                                   (leaf.row_shape.empty() ? "_is_null" : "_element_is_null"));
    }
  }

  /// The fields of a key or value are stored directly in the table's group.
  Column add_top_level(const Schema& schema, const std::string& name) {
    return schema.kind == Kind::record ? add_fields(schema, "", name)
                                       : add_column(schema, make_unique_path(name));
  }

 private:
  std::string make_unique_path(const std::string& preferred_path) {
    std::string path = preferred_path;
    for (int suffix = 2; !used_paths_.insert(path).second; ++suffix)
      path = preferred_path + '_' + std::to_string(suffix);
    return path;
  }

  Column add_fields(const Schema& record, const std::string& group,
                    const std::string& default_prefix) {
    Column column{Kind::record, 0, 0};
    for (const Schema& field : record.children) {
      std::string name = field.name.empty()
                             ? default_prefix + '_' + std::to_string(column.children.size())
                             : field.name;
      std::replace_if(
          name.begin(), name.end(), [](char c) { return c == '/' || c == '\0'; }, '_');
      if (name == ".") name = "_";
      column.children.push_back(add_column(field, make_unique_path(group + name)));
    }
    return column;
  }

  Column add_column(const Schema& schema, const std::string& path) {
    if (schema.kind == Kind::record) return add_fields(schema, path + '/', "field");
    Column column{schema.kind, schema.width, leaves_.size()};
    column.path = path;
    if (schema.width != 0) {
      leaves_.push_back({.path = path,
                         .kind = schema.kind,
                         .width = schema.width,
                         .logical = schema.logical,
                         .scale = schema.scale});
    } else if (has_fixed_shape(schema)) {
      column.length = schema.length;
      column.children.push_back(add_column(schema.children.at(0), path));
      for (Leaf& leaf : std::span(leaves_).subspan(column.leaf))
        leaf.row_shape.insert(leaf.row_shape.begin(), schema.length);
    } else if (schema.kind == Kind::optional && version_ >= 2 &&
               has_placeholder(schema.children.at(0))) {
      column.is_masked = true;
      leaves_.push_back({"", Kind::boolean, 1, Leaf::Role::null_mask, {}, path});
      column.children.push_back(add_column(schema.children.at(0), path));
    } else if (schema.kind == Kind::variant) {
      leaves_.push_back({path + "/index", Kind::unsigned_integer, 1});
      for (const Schema& alternative : schema.children)
        column.children.push_back(
            add_column(alternative, path + '/' + std::to_string(column.children.size())));
    } else if (schema.kind != Kind::null) {
      const Leaf::Role role =
          schema.kind == Kind::text ? Leaf::Role::text_offsets : Leaf::Role::offsets;
      leaves_.push_back({path + "/offsets", Kind::signed_integer, 8, role});
      column.children.push_back(add_column(
          is_string(schema.kind) ? Schema{Kind::unsigned_integer, 1} : schema.children.at(0),
          path + "/data"));
    }
    return column;
  }

  std::vector<Leaf>& leaves_;
  int version_;
  std::set<std::string> used_paths_;
};

template <class Enum, std::size_t N>
Enum parse_enum(const std::array<std::string_view, N>& names, const std::string& name) {
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) throw Error("unknown type " + name);
  return static_cast<Enum>(found - names.begin());
}

nlohmann::json serialize_schema(const Schema& schema) {
  nlohmann::json json = {{"kind", kind_names.at(static_cast<std::size_t>(schema.kind))}};
  if (schema.width != 0) json["width"] = schema.width;
  if (schema.logical != Schema::Logical::none) {
    json["logical"] = logical_names.at(static_cast<std::size_t>(schema.logical));
    json["precision"] = schema.precision;
    json["scale"] = schema.scale;
  }
  if (schema.length != 0) json["length"] = schema.length;
  if (!schema.name.empty()) json["name"] = schema.name;
  for (const Schema& child : schema.children) json["children"].push_back(serialize_schema(child));
  return json;
}

Schema parse_schema(const nlohmann::json& json) {
  Schema schema{parse_enum<Kind>(kind_names, json.at("kind")), json.value("width", 0U),
                json.value("name", "")};
  if (schema.kind == Kind::array) schema.length = json.value("length", std::size_t{0});
  const bool is_number = schema.kind >= Kind::boolean && schema.kind <= Kind::floating_point;
  schema.logical = parse_enum<Schema::Logical>(logical_names, json.value("logical", "none"));
  schema.precision = json.value("precision", 0);
  schema.scale = json.value("scale", 0);
  const bool is_decimal = schema.logical == Schema::Logical::decimal;
  if (schema.scale < 0 || schema.scale > (is_decimal ? ColumnType::max_precision : 9))
    throw Error("invalid type scale " + std::to_string(schema.scale));
  const std::size_t max_width = is_decimal ? 16 : 8;
  if (is_number ? !std::has_single_bit(schema.width) || schema.width > max_width
                : schema.width != 0)
    throw Error("invalid type width " + std::to_string(schema.width));
  for (const nlohmann::json& child : json.value("children", nlohmann::json::array()))
    schema.add(parse_schema(child));
  return schema;
}

}  // namespace

Layout::Layout(const RecordType& type, int version) {
  LayoutBuilder builder(leaves, version);
  columns.push_back(builder.add_top_level(type.key, "key"));
  columns.push_back(builder.add_top_level(type.value, "value"));
  if (type.text_form == TextForm::custom)
    columns.push_back(builder.add_top_level(Schema{Kind::text}, "_text"));
  builder.name_null_masks();
}

std::string to_json(const RecordType& type) {
  const std::string_view text_form = text_form_names.at(static_cast<std::size_t>(type.text_form));
  nlohmann::json json = {{"key", serialize_schema(type.key)},
                         {"value", serialize_schema(type.value)},
                         {"text_form", text_form}};
  if (type.grid) {
    const std::string& fill_value = type.grid->fill_value;
    json["grid"] = {
        {"shape", type.grid->shape},
        {"fill_bytes", std::vector<std::uint8_t>(fill_value.begin(), fill_value.end())}};
  }
  return json.dump();
}

RecordType parse_record_type(const std::string& json) {
  const nlohmann::json type = nlohmann::json::parse(json);
  RecordType record_type{parse_schema(type.at("key")), parse_schema(type.at("value")),
                         parse_enum<TextForm>(text_form_names, type.at("text_form"))};
  if (const auto grid = type.find("grid"); grid != type.end()) {
    const auto shape = grid->at("shape").get<std::vector<std::uint64_t>>();
    const auto fill_bytes = grid->at("fill_bytes").get<std::vector<std::uint8_t>>();
    record_type.grid = {"", shape, count_elements(Shape(shape.begin(), shape.end())),
                        std::string(fill_bytes.begin(), fill_bytes.end())};
  }
  return record_type;
}

}  // namespace faro::hdf5
