#include "table/key_codec.hpp"

#include <algorithm>

#include "util/byte_compare.hpp"

namespace faro {
namespace {

/// Whether a string column has a byte that `append_escaped` would escape.
bool has_reserved_bytes(const Column& column) {
  const char* const end = column.values + column.offsets[column.size];
  std::uint8_t min_byte = 0xFF;
  for (const char* byte = column.values + column.offsets[0]; byte != end; ++byte)
    min_byte = std::min(min_byte, static_cast<std::uint8_t>(*byte));
  return min_byte <= 1;
}

void convert_ordered_string(const char*& cursor, Buffer& out) {
  const auto bytes = load<ByteVector16>(cursor);
  const auto size = static_cast<std::size_t>(std::countr_zero(extract_bitmask(bytes <= 1)));
  if (size < sizeof bytes && cursor[size] == 0) {
    char* const start = out.extend(1 + size);
    *start = static_cast<char>(size);
    store(start + 1, bytes);
    cursor += size + 1;
    return;
  }
  thread_local std::string text;
  cursor = detail::read_escaped(cursor, 0, text);
  out.append_varint(text.size());
  out.append(text);
}

void convert_ordered_list(const char*& cursor, const ColumnType& type, bool is_nullable,
                          Buffer& out) {
  Buffer elements;
  std::size_t count = 0;
  for (; *cursor != 0; ++count)
    convert_ordered_value(cursor, type.children[0], type.id == TypeId::list || is_nullable,
                          elements);
  ++cursor;
  out.append_varint(count);
  out.append(elements.view());
}

}  // namespace

void append_ordered_wide_integer(Buffer& out, Int128 value) {
  if (value == static_cast<std::int64_t>(value))
    return append_ordered_integer(out, static_cast<std::int64_t>(value));
  int size = sizeof(std::int64_t);
  while (size < int{sizeof value} && (value < 0 ? ~value : value) >> 8 * size != 0) ++size;
  out.push_back(static_cast<char>(value < 0 ? 0x7F - size : 0x80 + size));
  while (size-- > 0) out.push_back(static_cast<char>(value >> 8 * size));
}

void append_ordered_value(Buffer& out, const Column& column, const ColumnType& type,
                          std::size_t row) {
  if (type.id == TypeId::null || column.is_null(row)) return out.push_back(null_key_byte);
  if (type.is_string()) {
    out.push_back(1);
    return detail::append_escaped(out, column.get_string(row));
  }
  if (type.is_list()) {
    out.push_back(1);
    for (auto [i, end] = get_element_range(column, type, row); i < end; ++i)
      append_ordered_value(out, column.children[0], type.children[0], i);
    return out.push_back(0);
  }
  visit_value_type(type.id, [&]<class T>(T) {
    const T value = column.get_value<T>(row);
    if constexpr (std::floating_point<T>) {
      out.push_back(1);
      out.append_raw(detail::encode_ordered_bits<double>(value == 0 ? 0 : value));
    } else {
      append_ordered_wide_integer(out, value);
    }
  });
}

double read_ordered_double(const char*& cursor) {
  const auto bits = load_big_endian<std::uint64_t>(cursor + 1);
  cursor += 1 + sizeof bits;
  constexpr std::uint64_t sign_bit = detail::sign_bit<double>;
  return std::bit_cast<double>((bits & sign_bit) != 0 ? bits ^ sign_bit : ~bits);
}

void convert_ordered_value(const char*& cursor, const ColumnType& type, bool is_nullable,
                           Buffer& out) {
  if (*cursor == null_key_byte) {
    ++cursor;
    if (!is_nullable && type.id != TypeId::null)
      throw Error("a key has a null, but its column is not nullable");
    return out.push_back(0);
  }
  if (is_nullable) out.push_back(1);
  if (type.is_string()) return convert_ordered_string(++cursor, out);
  if (type.is_list()) return convert_ordered_list(++cursor, type, is_nullable, out);
  visit_value_type(type.id, [&]<class T>(T) {
    if constexpr (std::floating_point<T>) {
      out.append_raw(static_cast<T>(read_ordered_double(cursor)));
    } else {
      out.append_raw(static_cast<T>(read_ordered_integer(cursor)));
    }
  });
}

void KeyCodec::add_column(const ColumnSchema& column, std::size_t index, bool is_descending,
                          std::optional<char> prefix) {
  fields_.push_back({column, index, is_descending, prefix});
}

void KeyCodec::set_batch(const RecordBatch& batch) {
  for (Field& field : fields_) {
    const ColumnType& type = field.schema.type;
    field.column = &batch.columns[field.index];
    field.method = Method::general;
    if (type.id == TypeId::int64 || type.id == TypeId::timestamp) field.method = Method::int64;
    if (type.is_string() && !field.is_descending && !has_reserved_bytes(*field.column))
      field.method = Method::plain_string;
  }
}

void KeyCodec::encode_batch(const RecordBatch& batch, detail::KeyBatch& keys) {
  FARO_CHECK(batch.row_count <= detail::KeyBatch::capacity);
  set_batch(batch);
  keys.bytes.clear();
  keys.bytes.reserve_tail(0);  // Even empty keys must be padded.
  keys.size = static_cast<std::uint32_t>(batch.row_count);
  if (std::ranges::count(fields_, Method::general, &Field::method) == 0)
    return encode_plain_batch(keys);
  for (std::size_t row = 0, end = batch.row_count; row < end; ++row) {
    encode(keys.bytes, row);
    keys.starts[row + 1] = static_cast<std::uint32_t>(keys.bytes.size());
  }
}

void KeyCodec::encode_plain_batch(detail::KeyBatch& keys) const {
  const std::span<const Field> fields = fields_;
  std::size_t max_size = 0;
  for (const Field& field : fields) max_size += field.get_max_size(0, keys.size);
  char* const start = keys.bytes.reserve_tail(max_size);
  char* cursor = start;
  for (std::size_t row = 0, end = keys.size; row < end; ++row) {
    for (const Field& field : fields) cursor = field.write_plain(cursor, row);
    keys.starts[row + 1] = static_cast<std::uint32_t>(cursor - start);
  }
  keys.bytes.commit_tail(cursor);
}

bool KeyCodec::may_have_null() const {
  return std::any_of(fields_.begin(), fields_.end(), [](const Field& field) {
    return field.schema.type.id == TypeId::null || field.column->validity != nullptr;
  });
}

bool KeyCodec::has_null(std::size_t row) const {
  return std::any_of(fields_.begin(), fields_.end(), [&](const Field& field) {
    return field.schema.type.id == TypeId::null || field.column->is_null(row);
  });
}

void KeyCodec::Field::encode_general(Buffer& out, std::size_t row) const {
  if (prefix) out.push_back(*prefix);
  const std::size_t start = out.size();
  append_ordered_value(out, *column, schema.type, row);
  if (is_descending && out.data()[start] != null_key_byte) detail::invert_bytes_from(out, start);
}

std::string_view KeyCodec::get_prefix(std::string_view key) const {
  thread_local Buffer discarded;
  discarded.clear();
  const char* cursor = key.data();
  for (const Field& field : fields_)
    convert_ordered_value(cursor, field.schema.type, true, discarded);
  return {key.data(), cursor};
}

detail::KeyPredicate KeyCodec::make_group_predicate() const {
  return [codec = *this](std::string_view a, std::string_view b) {
    thread_local Buffer padded;
    padded.clear();
    padded.append(a);
    return b.starts_with(codec.get_prefix(padded.view()));
  };
}

std::string KeyCodec::format_key(std::string_view key) const {
  Buffer padded;
  padded.append(key);
  const char* cursor = padded.data();
  TableSchema schema;
  Buffer row;
  for (const Field& field : fields_) {
    schema.push_back({field.schema.name, field.schema.type});
    convert_ordered_value(cursor, field.schema.type, true, row);
  }
  Buffer text;
  print_rows(make_record_type(schema), row.view(), text);
  return std::string(text.view().substr(0, text.size() - 1));  // Without the line end.
}

}  // namespace faro
