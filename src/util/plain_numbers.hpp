// Fast parsers for the most common spellings of numbers, in padded memory. They accept only a minus
// sign, digits without a leading zero, and one point; CSV and JSON agree on those. Any other text
// is left to a general parser.
#pragma once

#include <faro/text.hpp>

#include "util/byte_compare.hpp"

namespace faro {

/// Accepts up to 16 digits.
[[gnu::always_inline]] inline bool parse_plain_integer(std::string_view text,
                                                       std::int64_t& number) {
  const bool is_negative = *text.data() == '-' && !text.empty();
  const std::string_view digits(text.data() + std::size_t{is_negative},
                                text.size() - std::size_t{is_negative});
  std::uint64_t magnitude = 0;
  if (!detail::parse_medium_integer(digits, magnitude)) return false;
  number = static_cast<std::int64_t>(is_negative ? -magnitude : magnitude);
  const bool is_one_digit = text.size() == 1;
  return (digits[0] != '0') | is_one_digit;
}

/// Accepts up to seven digits, a point and up to eight digits. Both operands of the division are
/// exact, so its result is correctly rounded.
[[gnu::always_inline]] inline bool parse_plain_decimal(std::string_view text, double& number) {
  static constexpr std::array<double, 9> powers = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8};
  static constexpr std::array<double, 2> signs = {1, -1};
  const auto sign_size = static_cast<std::size_t>(*text.data() == '-' && !text.empty());
  const std::string_view digits(text.data() + sign_size, text.size() - sign_size);
  const auto point = static_cast<std::size_t>(
      std::countr_zero(extract_bitmask(load<ByteVector16>(digits.data()) == '.')));
  if (point >= std::min<std::size_t>(digits.size(), 8)) return false;
  const std::string_view fraction_text(digits.data() + point + 1, digits.size() - point - 1);
  std::uint32_t integer = 0;
  std::uint32_t fraction = 0;
  if (!detail::parse_short_integer({digits.data(), point}, integer) ||
      !detail::parse_short_integer(fraction_text, fraction))
    return false;
  const double power = powers[fraction_text.size()];
  number = (integer * power + fraction) / power * signs[sign_size];
  return (digits[0] != '0') | (point == 1);
}

}  // namespace faro
