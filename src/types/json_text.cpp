#include "types/json_text.hpp"

#include <fmt/format.h>

#include "util/byte_compare.hpp"
#include "util/strings.hpp"

namespace faro {
namespace {

/// The length of the prefix of a padded text that is ASCII and needs no escapes.
std::size_t count_plain_bytes(std::string_view text) {
  for (std::size_t offset = 0; offset < text.size(); offset += sizeof(ByteVector16)) {
    const auto bytes = load<ByteVector16>(text.data() + offset);
    if (const std::uint32_t mask =
            extract_bitmask((bytes < ' ') | (bytes > 0x7F) | (bytes == '"') | (bytes == '\\')))
      return std::min(text.size(), offset + static_cast<std::size_t>(std::countr_zero(mask)));
  }
  return text.size();
}

void print_escape(Buffer& out, char character) {
  switch (character) {
    case '"': return out.append("\\\"");
    case '\\': return out.append("\\\\");
    case '\n': return out.append("\\n");
    case '\r': return out.append("\\r");
    case '\t': return out.append("\\t");
    default: return out.append(fmt::format("\\u{:04x}", static_cast<int>(character)));
  }
}

void print_array(Buffer& out, const Schema& element, const char*& cursor) {
  out.push_back('[');
  for (std::size_t i = 0, count = read_varint(cursor); i < count; ++i) {
    if (i > 0) out.push_back(',');
    print_json(out, element, cursor);
  }
  out.push_back(']');
}

void print_map(Buffer& out, const Schema& pair, const char*& cursor) {
  out.push_back('{');
  Buffer key;
  for (std::size_t i = 0, count = read_varint(cursor); i < count; ++i) {
    if (i > 0) out.push_back(',');
    key.clear();
    print_json(key, pair.children.at(0), cursor);
    key.view().starts_with('"') ? out.append(key.view()) : print_json_string(out, key.view());
    out.push_back(':');
    print_json(out, pair.children.at(1), cursor);
  }
  out.push_back('}');
}

void print_record(Buffer& out, const Schema& record, const char*& cursor) {
  out.push_back('{');
  Buffer padded_name;
  for (const Schema& field : record.children) {
    if (&field != record.children.data()) out.push_back(',');
    padded_name.clear();
    padded_name.append(field.name);
    print_json_string(out, padded_name.view());
    out.push_back(':');
    print_json(out, field, cursor);
  }
  out.push_back('}');
}

void print_bytes(Buffer& out, std::string_view bytes) {
  thread_local Buffer escaped;
  escaped.clear();
  print_escaped_bytes(escaped, bytes);
  print_json_string(out, escaped.view());
}

}  // namespace

void print_json_string(Buffer& out, std::string_view text) {
  out.push_back('"');
  for (std::string_view remaining = text;;) {
    const std::size_t plain_size = count_plain_bytes(remaining);
    out.append(remaining.substr(0, plain_size));
    remaining.remove_prefix(plain_size);
    if (remaining.empty()) break;
    const std::size_t length = get_utf8_character_length(remaining);
    if (length == 0) throw_invalid_utf8(text, "JSON");
    length == 1 ? print_escape(out, remaining.front()) : out.append(remaining.substr(0, length));
    remaining.remove_prefix(length);
  }
  out.push_back('"');
}

void print_escaped_bytes(Buffer& out, std::string_view bytes) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  char* next = out.reserve_tail(4 * bytes.size());
  for (const char byte : bytes) {
    if (byte >= ' ' && byte <= '~' && byte != '\\' && byte != '"' && byte != '\'') {
      *next++ = byte;
    } else {
      const auto code = static_cast<unsigned char>(byte);
      next =
          std::ranges::copy(std::array{'\\', 'x', digits[code >> 4], digits[code & 0xF]}, next).out;
    }
  }
  out.commit_tail(next);
}

void print_json(Buffer& out, const Schema& schema, const char*& cursor) {
  const Schema* const value = resolve_value_type(schema, cursor);
  if (value == nullptr) return out.append("null");
  switch (value->kind) {
    case Kind::text: return print_json_string(out, read_length_prefixed(cursor));
    case Kind::bytes: return print_bytes(out, read_length_prefixed(cursor));
    case Kind::array: return print_array(out, value->children.front(), cursor);
    case Kind::map: return print_map(out, value->children.front(), cursor);
    case Kind::record: return print_record(out, *value, cursor);
    default: break;
  }
  const bool is_quoted = value->logical != Logical::none && value->logical != Logical::decimal;
  if (is_quoted) out.push_back('"');
  print_scalar(out, *value, cursor);
  if (is_quoted) out.push_back('"');
}

}  // namespace faro
