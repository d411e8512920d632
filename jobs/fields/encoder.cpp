#include "encoder.hpp"

#include <cmath>
#include <cstdlib>

namespace {

std::string_view consume_digits(std::string_view& text) {
  std::size_t digit_count = 0;
  while (digit_count < text.size() && text[digit_count] >= '0' && text[digit_count] <= '9')
    ++digit_count;
  const std::string_view digits = text.substr(0, digit_count);
  text.remove_prefix(digit_count);
  return digits;
}

/// Adds one byte per two digits. No such byte is zero, which terminates the number.
void add_digits(faro::KeyBuilder& key, std::string_view digits, bool descending) {
  for (std::size_t i = 0; i < digits.size(); i += 2) {
    const int second_digit = i + 1 < digits.size() ? digits[i + 1] - '0' : 0;
    key.add(static_cast<std::uint8_t>(1 + 10 * (digits[i] - '0') + second_digit), descending);
  }
}

/// A number sorts by its sign and the length of its integer part, and then by its digits.
void add_number(faro::KeyBuilder& key, std::string_view text, bool reverse) {
  const bool is_negative = text.starts_with('-');
  if (is_negative) text.remove_prefix(1);
  while (text.starts_with('0')) text.remove_prefix(1);
  const std::string_view integer_part = consume_digits(text);
  std::string_view fraction;
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    fraction = consume_digits(text);
    while (fraction.ends_with('0')) fraction.remove_suffix(1);
  }
  if (integer_part.empty() && fraction.empty()) return key.add(std::int8_t{0}, reverse);

  constexpr std::size_t max_short_size = 127;
  const auto size = static_cast<int>(std::min(integer_part.size() + 1, max_short_size));
  key.add(static_cast<std::int8_t>(is_negative ? -size : size), reverse);
  const bool descending = reverse != is_negative;
  if (size == max_short_size) key.add(integer_part.size(), descending);
  add_digits(key, integer_part, descending);
  add_digits(key, fraction, descending);
  key.add(std::uint8_t{0}, descending);
}

/// A floating-point number sorts by its class, and then by its exponent and its mantissa.
void add_general_number(faro::KeyBuilder& key, std::string_view text, bool reverse) {
  thread_local std::string terminated_text;
  terminated_text = text;
  char* end = nullptr;
  const long double number = std::strtold(terminated_text.c_str(), &end);
  const bool is_negative = std::signbit(number);
  const auto add_class = [&](int value) { key.add(static_cast<std::int8_t>(value), reverse); };
  if (end == terminated_text.c_str()) return add_class(-5);
  if (std::isnan(number)) return add_class(is_negative ? -3 : -4);
  if (number == 0) return add_class(0);
  add_class((is_negative ? -1 : 1) * (std::isinf(number) ? 2 : 1));
  if (std::isinf(number)) return;

  const bool descending = reverse != is_negative;
  int exponent = 0;
  long double mantissa = std::frexp(std::abs(number), &exponent);
  key.add(static_cast<std::int16_t>(exponent), descending);
  for (int bit = 0; bit < std::numeric_limits<long double>::digits; bit += 64) {
    mantissa *= 0x1p64L;
    const auto bits = static_cast<std::uint64_t>(mantissa);
    key.add(bits, descending);
    mantissa -= static_cast<long double>(bits);
  }
}

}  // namespace

void add_field(faro::KeyBuilder& key, std::string_view field, FieldOrder order) {
  if (order.numeric) return add_number(key, field, order.reverse);
  if (order.general_numeric) return add_general_number(key, field, order.reverse);
  key.add(field, order.reverse);
}
