#include <faro/detail/util/errors.hpp>

#include <fmt/format.h>

#include "util/strings.hpp"

namespace faro::detail {
namespace {

std::string format_integer_range(std::size_t width, bool is_signed) {
  const __uint128_t max = ~__uint128_t{0} >> (128 - 8 * width + (is_signed ? 1 : 0));
  return is_signed ? fmt::format("[-{}, {}]", max + 1, max) : fmt::format("[0, {}]", max);
}

std::string describe_integer_type(std::size_t width, bool is_signed) {
  return fmt::format("{}int{}_t: the value must be in {}", is_signed ? "" : "u", 8 * width,
                     format_integer_range(width, is_signed));
}

}  // namespace

std::string describe_record_limit(std::size_t limit) {
  return fmt::format("the limit of {} (the smaller of 1 GiB and an eighth of --memory)",
                     format_bytes(limit));
}

void throw_record_too_large(std::size_t limit) {
  throw Error("a record is larger than " + describe_record_limit(limit));
}

void throw_unskippable(const BadRecord& error) { throw Error(error.what()); }

void throw_recursive_type() {
  throw Error("an output's type is recursive, so it has no schema; wrap it in faro::Archived");
}

void throw_varying_fields() {
  throw Error(
      "a struct's `serialize` visits different fields for different values, so the output has no "
      "fixed columns; use std::optional or std::variant");
}

void throw_sign_change(std::int64_t value, std::size_t width) {
  throw Error(fmt::format("cannot write {} as {}", value, describe_integer_type(width, false)));
}

void throw_sign_change(std::uint64_t value, std::size_t width) {
  throw Error(fmt::format("cannot write {} as {}", value, describe_integer_type(width, true)));
}

void throw_integer_overflow(std::size_t width, bool is_signed) {
  throw Error("the sum overflows " + describe_integer_type(width, is_signed));
}

void throw_invalid_integer(std::string_view text, std::size_t width, bool is_signed) {
  throw BadRecord(quote(text) + " is not an integer in " + format_integer_range(width, is_signed));
}

void throw_invalid_partition(std::int64_t partition, int partition_count) {
  throw Error(fmt::format("the job's partitioner returned {}: the value must be in [0, {}]",
                          partition, partition_count - 1));
}

}  // namespace faro::detail
