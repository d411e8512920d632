#include "formats/hdf5/table_columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "formats/hdf5/attribute.hpp"
#include "formats/hdf5/cf_encoding.hpp"
#include "formats/hdf5/layout.hpp"
#include "formats/hdf5/list_reader.hpp"
#include "formats/hdf5/result_outputs.hpp"
#include "io/output_layout.hpp"

namespace faro::hdf5 {
namespace {

ColumnType make_number_column_type(Kind kind, std::size_t width) {
  if (kind == Kind::boolean) return {TypeId::boolean};
  if (kind == Kind::floating_point)
    return {width <= sizeof(float) ? TypeId::float32 : TypeId::float64};
  const TypeId narrowest = kind == Kind::unsigned_integer ? TypeId::uint8 : TypeId::int8;
  const int doubling_count = std::countr_zero(std::bit_ceil(std::min<std::size_t>(width, 8)));
  return {static_cast<TypeId>(static_cast<int>(narrowest) + doubling_count)};
}

std::string join_names(const std::string& prefix, std::string_view name) {
  std::string joined = fmt::format("{}{}{}", prefix, prefix.empty() ? "" : ".", name);
  std::replace(joined.begin(), joined.end(), '/', '.');
  return joined;
}

/// Lists the columns of a Faro result from its record type.
class ResultColumnLister {
 public:
  ResultColumnLister(std::string group, std::vector<TableColumn>& columns)
      : group_(std::move(group)), columns_(columns) {}

  void add_columns(const Schema& schema, const hdf5::Column& stored) {
    if (schema.kind == Kind::record) {
      for (std::size_t i = 0; i < schema.children.size(); ++i)
        add_columns(schema.children[i], stored.children[i]);
    } else if (schema.kind != Kind::null || !schema.name.empty()) {
      // LayoutBuilder has replaced these names, which are not valid in a path.
      const bool is_renamed = schema.name == "." || schema.name.find('/') != std::string::npos;
      ColumnSchema column{is_renamed ? schema.name : join_names("", stored.path), {}, false};
      column.type = convert_type(schema, stored, column);
      columns_.push_back({std::move(column), group_ + '/' + stored.path});
    }
  }

 private:
  static ColumnType convert_type(const Schema& schema, const hdf5::Column& stored,
                                 ColumnSchema& column) {
    using Logical = Schema::Logical;
    if (schema.logical == Logical::date) return {TypeId::date};
    if (schema.logical == Logical::decimal)
      return ColumnType::make_decimal(schema.precision, schema.scale);
    if (schema.logical != Logical::none)
      return ColumnType::make_timestamp(schema.scale, schema.logical == Logical::timestamp_utc);
    if (schema.width != 0) return make_number_column_type(schema.kind, schema.width);
    if (is_string(schema.kind)) return {schema.kind == Kind::text ? TypeId::text : TypeId::bytes};
    if (schema.kind == Kind::array || schema.kind == Kind::optional) {
      ColumnType element = convert_type(schema.children.at(0), stored.children.at(0), column);
      column.is_nullable |= stored.is_masked;
      if (stored.is_masked) return element;
      if (element.id == TypeId::null) column.unsupported_reason = "its elements have no table type";
      return stored.length != 0 ? ColumnType::make_fixed_list(std::move(element), stored.length)
                                : ColumnType::make_list(std::move(element));
    }
    column.is_nullable = true;
    if (schema.kind != Kind::null) column.unsupported_reason = "it is a map or a variant";
    return {};
  }

  std::string group_;
  std::vector<TableColumn>& columns_;
};

/// Lists the columns of any group or dataset from the types of its datasets.
class DatasetColumnLister {
 public:
  DatasetColumnLister(FileSet& files, std::vector<TableColumn>& columns)
      : files_(files), action_("read " + files.get_path()), columns_(columns) {}

  void add_group(hid_t group, const std::string& path) {
    std::vector<std::string> names;
    const auto collect_name = [](hid_t /*root*/, const char* name, const auto* /*link*/,
                                 void* all_names) -> herr_t {
      static_cast<decltype(names)*>(all_names)->emplace_back(name);
      return 0;
    };
    // HDF5 uses the order of names if the group does not record the order of creation.
    check_call(H5Lvisit(group, H5_INDEX_CRT_ORDER, H5_ITER_INC, collect_name, &names), action_);
    std::string list_prefix = "/";
    for (const std::string& name : names) {
      if (name.starts_with(list_prefix)) continue;
      const std::string member_path = fmt::format("{}/{}", path, name);
      try {
        const Handle object = files_.open_object(group, name, "open " + member_path);
        if (H5Iget_type(object) == H5I_DATASET) {
          add_dataset(object, member_path, join_names("", name));
        } else if (H5Iget_type(object) == H5I_GROUP && is_list_group(files_, member_path) &&
                   holds_text(files_, {member_path, member_path})) {
          columns_.push_back(
              {{join_names("", name), {TypeId::text}, has_mask(object)}, member_path});
          list_prefix = name + '/';
        }
      } catch (const Error& error) {
        columns_.push_back({{join_names("", name), {}, true, error.what()}, member_path});
      }
    }
  }

  void add_dataset(hid_t dataset, const std::string& path, const std::string& name) {
    if (!is_netcdf_dimension(dataset, action_))
      add_members(Handle(H5Dget_type(dataset), action_), path, name);
  }

 private:
  void add_members(hid_t type, const std::string& path, const std::string& name) {
    if (H5Tget_class(type) != H5T_COMPOUND) return add_column(path, name);
    for (unsigned i = 0; std::cmp_less(i, H5Tget_nmembers(type)); ++i) {
      const std::unique_ptr<char, decltype(&H5free_memory)> member(H5Tget_member_name(type, i),
                                                                   H5free_memory);
      add_members(Handle(H5Tget_member_type(type, i), action_), path + '/' + member.get(),
                  join_names(name, member.get()));
    }
  }

  void add_column(const std::string& path, const std::string& name) {
    ColumnSchema column{name.empty() ? path.substr(path.rfind('/') + 1) : name};
    try {
      const SourceColumn source = open_source_column(files_, locate_column(files_, path).value());
      const CfEncoding encoding(source, Hdf5Values::decoded);
      column.is_nullable = encoding.has_missing_values() || has_mask(source.dataset);
      column.type = get_column_type(source, encoding);
    } catch (const Error& error) {
      column.unsupported_reason = error.what();
    }
    columns_.push_back({std::move(column), path});
  }

  static ColumnType get_column_type(const SourceColumn& source, const CfEncoding& encoding) {
    const Schema decoded = encoding.get_decoded_type();
    Shape row_shape = source.row_part.size;
    row_shape.insert(row_shape.end(), source.array_shape.begin(), source.array_shape.end());
    if (source.elements_per_row == 0) throw Error(source.description + " has rows of 0 elements");
    if (decoded.kind == Kind::text) {
      if (source.elements_per_row != 1 && source.character_count == 0)
        throw Error(source.description + " has several texts per row");
      return {TypeId::text};
    }
    const bool is_boolean = H5Tequal(source.element_type, make_number_type(Kind::boolean, 1)) > 0;
    // The decoded type of an integer has 64 bits, and that of a narrow enum is signed.
    const bool has_stored_width =
        decoded.kind != Kind::floating_point && H5Tget_class(source.element_type) != H5T_ENUM;
    ColumnType type = make_number_column_type(
        is_boolean ? Kind::boolean : decoded.kind,
        has_stored_width ? H5Tget_size(source.element_type) : decoded.width);
    for (auto size = row_shape.rbegin(); size != row_shape.rend(); ++size)
      type = ColumnType::make_fixed_list(std::move(type), *size);
    return type;
  }

  bool has_mask(hid_t object) const {
    return Attribute(object, null_mask_attribute, action_).exists() ||
           Attribute(object, element_null_mask_attribute, action_).exists();
  }

  FileSet& files_;
  std::string action_;
  std::vector<TableColumn>& columns_;
};

}  // namespace

std::optional<FileTable> find_table(FileSet& files, const std::string& group) {
  const std::string action = "read " + files.get_path();
  const std::optional<int> version = read_format_version(files.get_file(), files.get_path());
  std::string path = normalize_object_path(group);
  if (version && group.empty()) {
    const auto outputs = find_outputs(files.get_file(), action);
    const auto main_output = outputs.find(std::string(default_output_name));
    if (main_output != outputs.end()) path = main_output->second;
  }
  if (!path.empty() && !path_exists(files.get_file(), path, action)) return std::nullopt;
  const Handle object = files.open_object(files.get_file(), '/' + path, action);

  FileTable table;
  if (H5Iget_type(object) == H5I_DATASET) {
    DatasetColumnLister(files, table.columns).add_dataset(object, path, "");
  } else if (version && is_output(object, ".")) {
    const RecordType type = parse_record_type(Attribute(object, "type", action).read_string());
    const Layout layout(type, *version);
    ResultColumnLister lister(path, table.columns);
    lister.add_columns(type.key, layout.columns[0]);
    lister.add_columns(type.value, layout.columns[1]);
    table.is_result = true;
  } else {
    DatasetColumnLister(files, table.columns).add_group(object, path);
  }
  return table;
}

}  // namespace faro::hdf5
