// Out-of-line functions that throw the errors of inline code.
#pragma once

#include <faro/error.hpp>

#include <cstddef>
#include <cstdint>
#include <string>

namespace faro::detail {

/// The maximum size of a record, for any memory budget.
inline constexpr std::size_t max_record_bytes = std::size_t{1} << 30;

/// Returns text such as "the limit of 1 GiB (...)".
std::string describe_record_limit(std::size_t limit);

[[noreturn]] void throw_record_too_large(std::size_t limit);
/// For a conversion that changes the sign of `value`. `width` is the size of the target type.
[[noreturn]] void throw_sign_change(std::int64_t value, std::size_t width);
[[noreturn]] void throw_sign_change(std::uint64_t value, std::size_t width);
/// For a sum that overflows an integer type of `width` bytes.
[[noreturn]] void throw_integer_overflow(std::size_t width, bool is_signed);
/// Throws BadRecord for text that does not parse as an integer type of `width` bytes.
[[noreturn]] void throw_invalid_integer(std::string_view text, std::size_t width, bool is_signed);
/// Rethrows a BadRecord as an Error. A write can call the job's code, such as its combiner. A
/// BadRecord from there may concern any earlier record and leaves the write incomplete, so it must
/// not be skipped.
[[noreturn]] void throw_unskippable(const BadRecord& error);
[[noreturn]] void throw_recursive_type();
[[noreturn]] void throw_varying_fields();
[[noreturn]] void throw_invalid_partition(std::int64_t partition, int partition_count);

}  // namespace faro::detail
