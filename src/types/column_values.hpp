// Parsing and conversion of single values. None of these functions rounds a value, except to the
// nearest floating-point number when it parses text or converts a decimal.
#pragma once

#include <faro/record_batch.hpp>

namespace faro {

/// Parses YYYY-MM-DD, and returns days since 1970-01-01.
std::optional<std::int32_t> parse_date(std::string_view text);

struct Timestamp {
  std::int64_t seconds = 0;  ///< Since 1970-01-01, in UTC if it has a time zone.
  std::int64_t nanoseconds = 0;
  bool has_time_zone = false;
};

/// Parses ISO 8601: a date, optionally followed by T or a space, hh:mm[:ss[.fraction]], and Z or an
/// offset.
std::optional<Timestamp> parse_timestamp(std::string_view text);

/// Appends the value that `text` spells. Returns false, and appends nothing, if the builder's type
/// has no such value. Lists are not parsed.
[[nodiscard]] bool append_parsed(ColumnBuilder& builder, std::string_view text);

/// Appends a value, or null, of a column of another `type`. Returns false if the builder's type has
/// no such value; the builder must then be truncated.
[[nodiscard]] bool append_converted(ColumnBuilder& builder, const Column& column,
                                    const ColumnType& type, std::size_t row);

/// The same for the first `row_count` rows. It stops at a value that does not fit, and returns its
/// row. A column whose `type` is null is not accessed.
[[nodiscard]] std::optional<std::size_t> append_converted_rows(ColumnBuilder& builder,
                                                               const Column& column,
                                                               const ColumnType& type,
                                                               std::size_t row_count);

/// Returns a value as text, for messages.
std::string format_value(const Column& column, const ColumnType& type, std::size_t row);

/// The reason for rejecting a record whose `value` does not fit `column`. It names --types.
std::string describe_type_mismatch(const ColumnSchema& column, std::string_view value);

}  // namespace faro
