#include "formats/sequence_file/writable_codec.hpp"

#include <algorithm>
#include <array>

namespace faro {
namespace {

constexpr std::string_view class_package = "org.apache.hadoop.io.";

struct ScalarClass {
  std::string_view name;
  Kind kind;
  std::size_t width;
};

constexpr std::array<ScalarClass, 12> scalar_classes = {{
    {"NullWritable", Kind::null, 0},
    {"BooleanWritable", Kind::boolean, 1},
    {"ByteWritable", Kind::signed_integer, 1},
    {"ShortWritable", Kind::signed_integer, 2},
    {"IntWritable", Kind::signed_integer, 4},
    {"LongWritable", Kind::signed_integer, 8},
    {"VIntWritable", Kind::varying_integer, 4},
    {"VLongWritable", Kind::varying_integer, 8},
    {"FloatWritable", Kind::floating_point, 4},
    {"DoubleWritable", Kind::floating_point, 8},
    {"Text", Kind::text, 0},
    {"BytesWritable", Kind::bytes, 0},
}};

// Below `min_single_byte_vint`, a vint's first byte encodes its sign and its length.
constexpr int negative_base = -120;

/// Appends a number of one to eight bytes in the opposite byte order.
void append_reversed(Buffer& out, std::string_view bytes) {
  if (bytes.size() == 8) return out.append_raw(load_big_endian<std::uint64_t>(bytes.data()));
  if (bytes.size() == 4) return out.append_raw(load_big_endian<std::uint32_t>(bytes.data()));
  std::reverse_copy(bytes.begin(), bytes.end(), out.extend(bytes.size()));
}

}  // namespace

std::string get_hadoop_class(const Schema& schema) {
  for (const ScalarClass& scalar : scalar_classes) {
    if (scalar.kind == schema.kind && scalar.width == schema.width)
      return std::string(class_package).append(scalar.name);
  }
  throw UsageError(
      "a SequenceFile holds only Hadoop's scalar types, Text and BytesWritable, but this output "
      "has " +
      describe_type(schema));
}

void require_hadoop_types(const RecordType& type) {
  get_hadoop_class(type.key);
  get_hadoop_class(type.value);
}

std::optional<Schema> find_hadoop_class_schema(std::string_view name) {
  for (const ScalarClass& scalar : scalar_classes) {
    if (name.starts_with(class_package) && name.substr(class_package.size()) == scalar.name)
      return Schema{scalar.kind, scalar.width};
  }
  return std::nullopt;
}

void write_vint(Buffer& out, std::int64_t number) {
  if (number >= min_single_byte_vint && number <= 127)
    return out.push_back(static_cast<char>(number));
  const auto magnitude = static_cast<std::uint64_t>(number < 0 ? ~number : number);
  const int length = (static_cast<int>(std::bit_width(magnitude)) + 7) / 8;
  out.push_back(static_cast<char>((number < 0 ? negative_base : min_single_byte_vint) - length));
  for (int i = length - 1; i >= 0; --i) out.push_back(static_cast<char>(magnitude >> (8 * i)));
}

std::int64_t read_multibyte_vint(ByteReader& input, int first_byte) {
  const bool negative = first_byte < negative_base;
  std::uint64_t magnitude = 0;
  for (const char byte : input.read_exact(static_cast<std::size_t>(
           (negative ? negative_base : min_single_byte_vint) - first_byte))) {
    magnitude = magnitude << 8 | static_cast<std::uint8_t>(byte);
  }
  return static_cast<std::int64_t>(negative ? ~magnitude : magnitude);
}

void write_hadoop_text(Buffer& out, std::string_view text) {
  write_vint(out, std::ssize(text));
  out.append(text);
}

void encode_writable(const Schema& schema, const char*& cursor, Buffer& out) {
  if (schema.kind == Kind::text) {
    write_hadoop_text(out, read_length_prefixed(cursor));
  } else if (schema.kind == Kind::bytes) {
    const std::string_view bytes = read_length_prefixed(cursor);
    out.append_big_endian<std::uint32_t>(bytes.size());
    out.append(bytes);
  } else if (schema.kind == Kind::varying_integer) {
    write_vint(out, read_integer(cursor, schema.width, true));
  } else {
    append_reversed(out, {std::exchange(cursor, cursor + schema.width), schema.width});
  }
}

void decode_writable(const Schema& schema, ByteReader& input, std::size_t size, Buffer& out) {
  const std::uint64_t end = input.offset() + size;
  if (is_string(schema.kind)) {
    const auto length = schema.kind == Kind::text ? static_cast<std::size_t>(read_vint(input))
                                                  : input.read_big_endian<std::uint32_t>();
    if (length > size) input.throw_error("a string is longer than the record that holds it");
    out.append_varint(length);
    out.append(input.read_exact(length));
  } else if (schema.kind == Kind::varying_integer) {
    const std::int64_t number = read_vint(input);
    if (schema.width == 4 && !std::in_range<std::int32_t>(number))
      input.throw_error("a VIntWritable is out of range");
    out.append({reinterpret_cast<const char*>(&number), schema.width});
  } else if (schema.kind == Kind::boolean) {
    out.push_back(static_cast<char>(input.read_exact(1).front() != 0));
  } else {
    append_reversed(out, input.read_exact(schema.width));
  }
  if (input.offset() != end)
    input.throw_error("a key or value does not have the length that its record specifies");
}

}  // namespace faro
