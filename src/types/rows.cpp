#include "types/rows.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "types/logical_text.hpp"
#include "util/strings.hpp"

namespace faro {
namespace {

/// The equivalent of detail::print for a run-time Schema.
class ValuePrinter {
 public:
  ValuePrinter(const char*& cursor, Buffer& out) : cursor_(cursor), out_(out), printer_(out) {}

  void print(const Schema& schema, bool is_nested) {
    switch (schema.kind) {
      case Kind::null: printer_ << null; break;
      case Kind::boolean:
      case Kind::signed_integer:
      case Kind::varying_integer:
      case Kind::unsigned_integer:
      case Kind::floating_point: print_scalar(out_, schema, cursor_); break;
      case Kind::text: printer_ << read_length_prefixed(cursor_); break;
      case Kind::bytes: printer_ << BytesView{read_length_prefixed(cursor_)}; break;
      case Kind::array: print_array(schema.children.front(), is_nested); break;
      case Kind::map: print_map(schema.children.front()); break;
      case Kind::optional:
        print(read_byte() != 0 ? schema.children.front() : Schema(), is_nested);
        break;
      case Kind::variant: print(schema.children.at(read_byte()), is_nested); break;
      case Kind::record: print_record(schema, is_nested); break;
    }
  }

 private:
  std::uint8_t read_byte() { return static_cast<std::uint8_t>(*cursor_++); }

  void print_array(const Schema& element, bool is_nested) {
    if (is_nested) out_.push_back('[');
    for (std::size_t i = 0, count = read_varint(cursor_); i < count; ++i) {
      if (i > 0) out_.push_back(',');
      print(element, true);
    }
    if (is_nested) out_.push_back(']');
  }

  void print_map(const Schema& pair) {
    out_.push_back('{');
    for (std::size_t i = 0, count = read_varint(cursor_); i < count; ++i) {
      if (i > 0) out_.append(", ");
      print(pair.children.at(0), true);
      out_.push_back('=');
      print(pair.children.at(1), true);
    }
    out_.push_back('}');
  }

  void print_record(const Schema& record, bool is_nested) {
    if (is_nested) out_.push_back('(');
    for (const Schema& field : record.children) {
      if (&field != record.children.data()) out_.push_back(is_nested ? ',' : '\t');
      print(field, is_nested);
    }
    if (is_nested) out_.push_back(')');
  }

  const char*& cursor_;
  Buffer& out_;
  Printer printer_;
};

/// Names each unnamed field `default_prefix`_INDEX.
void name_fields(Schema& record, std::string_view default_prefix) {
  for (std::size_t i = 0; i < record.children.size(); ++i) {
    std::string& name = record.children[i].name;
    if (name.empty()) name = fmt::format("{}_{}", default_prefix, i);
  }
}

void make_field_names_unique(Schema& schema) {
  if (schema.kind == Kind::record) name_fields(schema, "field");
  std::set<std::string> used_names;
  for (Schema& child : schema.children) {
    make_field_names_unique(child);
    if (schema.kind == Kind::record) child.name = insert_unique_name(used_names, child.name);
  }
}

void print_signed_integer(Buffer& out, const Schema& schema, const char*& cursor) {
  if (schema.width == sizeof(Int128))
    return print_decimal(out, load<Int128>(std::exchange(cursor, cursor + 16)), schema.scale);
  const std::int64_t number = read_integer(cursor, schema.width, true);
  switch (schema.logical) {
    case Logical::none: return detail::print_number(out, number);
    case Logical::decimal: return print_decimal(out, number, schema.scale);
    case Logical::date: return print_date(out, number);
    case Logical::timestamp: return print_timestamp(out, number, schema.scale);
    case Logical::timestamp_utc:
      print_timestamp(out, number, schema.scale);
      return out.push_back('Z');
  }
}

}  // namespace

void print_any_scalar(Buffer& out, const Schema& schema, const char*& cursor) {
  if (schema.kind == Kind::boolean) {
    out.append(*cursor++ != 0 ? "true" : "false");
  } else if (schema.kind == Kind::unsigned_integer) {
    detail::print_number(out,
                         static_cast<std::uint64_t>(read_integer(cursor, schema.width, false)));
  } else if (schema.kind == Kind::floating_point) {
    if (schema.width == sizeof(float)) detail::print_number(out, load<float>(cursor));
    if (schema.width == sizeof(double)) detail::print_number(out, load<double>(cursor));
    cursor += schema.width;
  } else {
    print_signed_integer(out, schema, cursor);
  }
}

std::vector<Schema> get_output_columns(const RecordType& type) {
  Schema table{Kind::record};
  const auto add_columns = [&](Schema schema, const char* name) {
    if (schema.kind == Kind::record) {
      name_fields(schema, name);
      for (Schema& field : schema.children) table.add(std::move(field));
    } else if (schema.kind != Kind::null) {
      table.add(std::move(schema), name);
    }
  };
  add_columns(type.key, "key");
  add_columns(type.value, "value");
  if (table.children.empty()) table.add({}, "value");
  make_field_names_unique(table);
  return std::move(table.children);
}

void throw_invalid_utf8(std::string_view text, std::string_view format_name) {
  throw Error(
      fmt::format("{} cannot store the text {}, because it is not valid UTF-8; specify the input's "
                  "--encoding, or use another --format",
                  format_name, quote(text)));
}

void print_rows(const RecordType& type, std::string_view rows, Buffer& out) {
  const bool has_key = type.key.kind != Kind::null;
  const bool has_value = type.value.kind != Kind::null;
  const char* cursor = rows.data();
  ValuePrinter printer(cursor, out);
  while (cursor != rows.data() + rows.size()) {
    if (type.text_form == TextForm::raw) {
      out.append(read_length_prefixed(cursor));
      continue;
    }
    const std::size_t line_start = out.size();
    if (has_key) printer.print(type.key, false);
    if (has_key && has_value) out.push_back('\t');
    if (has_value) printer.print(type.value, false);
    out.push_back('\n');
    if (type.text_form == TextForm::custom) {
      out.truncate(line_start);
      out.append(read_length_prefixed(cursor));
    }
  }
}

std::string describe_type(const Schema& schema) {
  const std::size_t bits = 8 * schema.width;
  switch (schema.kind) {
    case Kind::null: return "NullWritable";
    case Kind::boolean: return "bool";
    case Kind::signed_integer: return fmt::format("int{}_t", bits);
    case Kind::unsigned_integer: return fmt::format("uint{}_t", bits);
    case Kind::varying_integer: return bits == 32 ? "VIntWritable" : "VLongWritable";
    case Kind::floating_point: return bits == 32 ? "float" : "double";
    case Kind::text: return "Text";
    case Kind::bytes: return "BytesWritable";
    case Kind::array: return "ArrayWritable<" + describe_type(schema.children.front()) + ">";
    case Kind::map: return "MapWritable";
    case Kind::optional: return "optional<" + describe_type(schema.children.front()) + ">";
    case Kind::variant: return "variant";
    case Kind::record: break;
  }
  std::vector<std::string> fields(schema.children.size());
  std::transform(schema.children.begin(), schema.children.end(), fields.begin(), describe_type);
  return fmt::format("struct {{{}}}", fmt::join(fields, ", "));
}

}  // namespace faro
