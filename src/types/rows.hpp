// Records in Sink::Encoding::rows, read by their schema at run time.
#pragma once

#include <faro/detail/types/decoding.hpp>
#include <faro/detail/types/schema.hpp>
#include <faro/printer.hpp>

#include "util/detail_names.hpp"

namespace faro {

using detail::read_length_prefixed;
using detail::read_varint;
using detail::RecordType;
using detail::Schema;
using detail::TextForm;
using Kind = Schema::Kind;
using Logical = Schema::Logical;

inline bool is_string(Kind kind) { return kind == Kind::text || kind == Kind::bytes; }
/// Whether it is a boolean or a number, which has a fixed size.
inline bool is_scalar(Kind kind) { return kind >= Kind::boolean && kind <= Kind::floating_point; }

/// Reads a compact integer of `width` bytes, extending its sign if `is_signed`.
inline std::int64_t read_integer(const char*& cursor, std::size_t width, bool is_signed) {
  const std::size_t unused_bits = 64 - 8 * width;
  const std::uint64_t high = load<std::uint64_t>(std::exchange(cursor, cursor + width))
                             << unused_bits;
  return is_signed ? static_cast<std::int64_t>(high) >> unused_bits
                   : static_cast<std::int64_t>(high >> unused_bits);
}

/// Reads the flags of optionals and the indices of variants at `cursor`. Returns the type of the
/// value that follows them, or nullptr if the value is null.
inline const Schema* resolve_value_type(const Schema& schema, const char*& cursor) {
  for (const Schema* type = &schema;;) {
    if (type->kind == Kind::optional) {
      if (*cursor++ == 0) return nullptr;
      type = type->children.data();
    } else if (type->kind == Kind::variant) {
      type = &type->children[static_cast<std::uint8_t>(*cursor++)];
    } else {
      return type->kind == Kind::null ? nullptr : type;
    }
  }
}

/// Prints a value for which `is_scalar` holds, and advances `cursor`.
void print_any_scalar(Buffer& out, const Schema& schema, const char*& cursor);

/// The same, with an inline path for the most common type.
inline void print_scalar(Buffer& out, const Schema& schema, const char*& cursor) {
  if (schema.kind != Kind::signed_integer || schema.width > sizeof(std::int64_t) ||
      schema.logical != Logical::none)
    return print_any_scalar(out, schema, cursor);
  detail::print_number(out, read_integer(cursor, schema.width, true));
}

/// Returns the columns of a table of these records: the key and the value, or their fields if they
/// are records. There is at least one. Each column and each nested field has a unique name.
std::vector<Schema> get_output_columns(const RecordType& type);

/// Throws Error for a text that `format_name` cannot store.
[[noreturn]] void throw_invalid_utf8(std::string_view text, std::string_view format_name);

/// Appends the text that the job itself would have written for these rows.
void print_rows(const RecordType& type, std::string_view rows, Buffer& out);

/// Returns the C++ name of a type, for messages.
std::string describe_type(const Schema& schema);

}  // namespace faro
