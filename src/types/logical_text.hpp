// The text form of dates, timestamps and decimals, which are stored as integers.
#pragma once

#include <faro/table_schema.hpp>

#include "util/detail_names.hpp"

namespace faro {

/// Prints YYYY-MM-DD, for `days` since 1970-01-01 in the proleptic Gregorian calendar.
void print_date(Buffer& out, std::int64_t days);

/// Prints YYYY-MM-DD hh:mm:ss and any fraction of a second, for `ticks` of 10^-scale seconds since
/// 1970-01-01 00:00:00. `scale` must be from 0 to 9.
void print_timestamp(Buffer& out, std::int64_t ticks, int scale);

/// Prints `unscaled` / 10^scale, with `scale` digits after the point. `scale` must be from 0 to 38.
void print_decimal(Buffer& out, Int128 unscaled, int scale);

}  // namespace faro
