// The JSON form of values in Sink::Encoding::rows.
#pragma once

#include "types/rows.hpp"

namespace faro {

/// Prints a padded text in quotes, with escapes. Throws Error unless it is valid UTF-8.
void print_json_string(Buffer& out, std::string_view text);

/// Prints printable ASCII as it is, and other bytes, quotes and backslashes as \xNN. DuckDB casts
/// this form to BLOB.
void print_escaped_bytes(Buffer& out, std::string_view bytes);

/// Prints the value at `cursor`, and advances `cursor`. The fields of a record must have names, as
/// they do in the result of `get_output_columns`.
void print_json(Buffer& out, const Schema& schema, const char*& cursor);

}  // namespace faro
