// Hadoop's wire format for its scalar Writables.
#pragma once

#include "types/rows.hpp"
#include "util/byte_reader.hpp"

namespace faro {

inline constexpr std::size_t sync_size = 16;
/// Replaces the record length before a sync marker.
inline constexpr std::string_view sync_escape = "\xFF\xFF\xFF\xFF";

/// Throws UsageError for a type that Hadoop has no scalar class for.
std::string get_hadoop_class(const Schema& schema);
/// Throws UsageError unless Hadoop has scalar classes for the key and the value.
void require_hadoop_types(const RecordType& type);
std::optional<Schema> find_hadoop_class_schema(std::string_view name);

/// A vint from this value up to 127 is encoded in one byte.
inline constexpr int min_single_byte_vint = -112;

void write_vint(Buffer& out, std::int64_t number);
std::int64_t read_multibyte_vint(ByteReader& input, int first_byte);

inline std::int64_t read_vint(ByteReader& input) {
  const auto first_byte = static_cast<std::int8_t>(input.read_exact(1).front());
  return first_byte >= min_single_byte_vint ? first_byte : read_multibyte_vint(input, first_byte);
}

/// Reads a vint that must be a length of at most `limit`.
inline std::size_t read_length(ByteReader& input, std::size_t limit) {
  const auto length = static_cast<std::size_t>(read_vint(input));
  if (length > limit) input.throw_error("a length is corrupt, or exceeds the record size limit");
  return length;
}

void write_hadoop_text(Buffer& out, std::string_view text);

/// Converts one compact scalar to wire form, and advances `cursor` past it.
void encode_writable(const Schema& schema, const char*& cursor, Buffer& out);
/// Converts one scalar, which occupies exactly `size` bytes of `input`, to compact form.
void decode_writable(const Schema& schema, ByteReader& input, std::size_t size, Buffer& out);

}  // namespace faro
