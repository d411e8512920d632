#include "formats/jsonl/object_reader.hpp"

#include <fmt/format.h>

#include "types/column_values.hpp"

namespace faro {
namespace {

std::string describe_invalid_value(const ColumnSchema& column, const JsonToken& value) {
  for (const JsonToken& token : std::span(&value, value.token_count)) {
    if (token.type == JsonToken::Type::invalid_string ||
        (token.type == JsonToken::Type::literal &&
         classify_literal(token.source) == JsonLiteral::invalid)) {
      return fmt::format("invalid JSON: column {} has the malformed value {}", quote(column.name),
                         quote(token.source));
    }
  }
  return describe_type_mismatch(column, value.source);
}

}  // namespace

ObjectReader::ObjectReader(const TableScan& scan, BatchBuilder& batch)
    : scan_(scan), batch_(batch), paths_(1) {
  for (const ColumnSchema& column : scan.all_columns) add_path(column.name, false);
  for (const ColumnSchema& column : scan.columns) {
    add_path(column.name, true).column_indices.push_back(columns_.size());
    columns_.push_back(
        {&batch[columns_.size()], find_column(scan.options.types, column.name).has_value()});
  }
}

ObjectReader::Path& ObjectReader::add_path(std::string_view name, bool is_scanned) {
  Path* path = &paths_.front();
  for (std::size_t start = 0, end = 0; start <= name.size(); start = end + 1) {
    end = std::min(name.find('.', start), name.size());
    path->has_scanned_descendants = path->has_scanned_descendants || is_scanned;
    Path*& child = path->children[name.substr(start, end - start)];
    if (child == nullptr) child = &paths_.emplace_back(Path{name.substr(0, end)});
    path = child;
  }
  path->is_in_schema = true;
  return *path;
}

const ObjectReader::Path* ObjectReader::find_path(const Path& parent, std::string_view key) {
  const Path* path = &parent;
  for (std::size_t start = 0, end = 0; start <= key.size(); start = end + 1) {
    end = std::min(key.find('.', start), key.size());
    const auto child = path->children.find(key.substr(start, end - start));
    if (child == path->children.end()) return nullptr;
    path = child->second;
  }
  return path;
}

LinePattern::Slot& ObjectReader::get_slot(const JsonToken& token) {
  return slots_[static_cast<std::size_t>(&token - tokens_.data())];
}

void ObjectReader::append_row(std::span<const JsonToken> tokens) {
  tokens_ = tokens;
  slots_.assign(tokens.size(), {});
  has_pattern_ = true;
  append_members(tokens.front(), paths_.front(), scan_.requires_all_columns);
  missing_columns_.clear();
  for (const JsonColumn& column : columns_) {
    if (column.builder->size() > batch_.get_row_count()) continue;
    column.builder->append_null();
    missing_columns_.push_back(column.builder);
  }
}

void ObjectReader::append_members(const JsonToken& object, const Path& parent,
                                  bool requires_known_keys) {
  for_each_child(object, [&](const JsonToken& member) {
    const Path* const path = find_path(parent, member.key);
    if (path != nullptr) {
      for (const std::size_t index : path->column_indices) append_member(member, index);
      if (member.type == JsonToken::Type::object) {
        const bool requires_nested_keys = requires_known_keys && !path->is_in_schema;
        if (path->has_scanned_descendants || requires_nested_keys)
          append_members(member, *path, requires_nested_keys);
        return;
      }
      if (path->is_in_schema) return;
    }
    if (!requires_known_keys && (path == nullptr || !path->has_scanned_descendants)) return;
    // No column can store this member, so only a null loses nothing.
    get_slot(member).is_constant = true;
    if (member.is_null()) return;
    const std::string name =
        fmt::format("{}{}{}", parent.name, &parent == &paths_.front() ? "" : ".", member.key);
    if (path != nullptr) {
      throw BadRecord(
          fmt::format("column {} must be an object, but is {}; to read it as JSON text, specify "
                      "--types '{}:text'",
                      quote(name), quote(member.source), name));
    }
    throw BadRecord(fmt::format(
        "column {} is not in the sample from which the schema was inferred; add it, as in --types "
        "'{}:text', or select the columns with --columns",
        quote(name), name));
  });
}

void ObjectReader::append_member(const JsonToken& member, std::size_t column_index) {
  const JsonColumn& column = columns_[column_index];
  const ColumnSchema& schema = scan_.columns[column_index];
  if (column.builder->size() > batch_.get_row_count())
    throw BadRecord(fmt::format("column {} occurs twice in the object", quote(schema.name)));
  if (!append_token(column, member)) throw BadRecord(describe_invalid_value(schema, member));
  // A pattern reads only scalars, each into one column.
  if (member.is_container() || std::exchange(get_slot(member).column, &column) != nullptr)
    has_pattern_ = false;
}

LinePattern ObjectReader::make_pattern(std::string_view line) const {
  return has_pattern_ ? LinePattern(line, tokens_, slots_, missing_columns_) : LinePattern();
}

}  // namespace faro
