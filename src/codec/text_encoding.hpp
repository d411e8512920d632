#pragma once

#include <algorithm>

#include "util/byte_reader.hpp"

namespace faro {

/// Returns the encoding from which a text must be converted, given its first four bytes and
/// --encoding, or an empty string if it needs no conversion. A byte-order mark overrides the
/// option.
std::string detect_encoding(std::string_view prefix, const std::string& encoding_option);

/// Returns a name such as "UTF-16LE" if `prefix` appears to be UTF-16 or UTF-32 text, but neither a
/// byte-order mark nor --encoding declares that encoding. Otherwise returns an empty string.
std::string_view detect_undeclared_encoding(std::string_view prefix,
                                            const std::string& encoding_option);

/// Whether a result of `detect_encoding` has 16-bit or 32-bit code units.
bool is_wide_encoding(const std::string& encoding);

/// True for the control characters that do not normally occur in text, which excludes white space
/// and the escape character.
inline bool is_binary_control(std::uint32_t code_point) {
  return code_point < '\t' || (code_point > '\r' && code_point < ' ' && code_point != 0x1B);
}

inline bool has_binary_control(std::string_view bytes) {
  return std::any_of(bytes.begin(), bytes.end(),
                     [](char byte) { return is_binary_control(static_cast<std::uint8_t>(byte)); });
}

/// Throws UsageError unless iconv supports `encoding`.
void check_encoding(const std::string& encoding);

std::unique_ptr<ByteSource> convert_to_utf8(std::unique_ptr<ByteReader> input,
                                            const std::string& encoding);

}  // namespace faro
