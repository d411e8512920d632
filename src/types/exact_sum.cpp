// The remainder of an ExactSum is a fixed-point number in units of the smallest double, stored as
// 32-bit digits in 64-bit words. Only the top digit is signed. One more word has flags for
// non-finite terms.
#include <faro/exact_sum.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace faro {
namespace {

using Digits = std::vector<std::int64_t>;

constexpr int unit_exponent = -1074;
constexpr int digit_bits = 32;
constexpr std::int64_t digit_mask = 0xFFFFFFFF;
constexpr std::size_t digit_count = 68;  // Sufficient for 2^64 terms of the largest double.
constexpr std::size_t flags_word = digit_count;
constexpr std::int64_t plus_infinity = 1;
constexpr std::int64_t minus_infinity = 2;
constexpr std::int64_t not_a_number = plus_infinity | minus_infinity;

/// Propagates carries from digit `first` through digit `last`, and further while they are nonzero.
void propagate_carries(Digits& digits, std::size_t first, std::size_t last) {
  for (std::size_t i = first; i + 1 < digit_count; ++i) {
    const std::int64_t carry = digits[i] >> digit_bits;
    if (carry == 0 && i >= last) return;
    digits[i] &= digit_mask;
    digits[i + 1] += carry;
  }
}

void add_term(Digits& digits, double term) {
  if (!std::isfinite(term)) {
    digits[flags_word] |=
        std::isnan(term) ? not_a_number : (term > 0 ? plus_infinity : minus_infinity);
    return;
  }
  const auto bits = std::bit_cast<std::uint64_t>(term);
  const std::size_t exponent = bits >> 52 & 0x7FF;
  const std::size_t shift = exponent == 0 ? 0 : exponent - 1;
  __uint128_t mantissa = (bits & ((1ULL << 52) - 1)) | (exponent == 0 ? 0 : 1ULL << 52);
  mantissa <<= shift % digit_bits;
  const std::size_t first = shift / digit_bits;
  for (std::size_t i = first; i < first + 3; ++i, mantissa >>= digit_bits) {
    digits[i] += (term < 0 ? -1 : 1) * (static_cast<std::int64_t>(mantissa) & digit_mask);
  }
  propagate_carries(digits, first, first + 2);
}

double round_to_double(const Digits& magnitude) {
  std::size_t top = digit_count - 1;
  while (top > 2 && magnitude[top] == 0) --top;
  __uint128_t leading = 0;
  for (std::size_t i = 0; i < 3; ++i)
    leading = leading << digit_bits | static_cast<std::uint64_t>(magnitude[top - i]);
  // The lower digits only break rounding ties, so one sticky bit represents them.
  const auto lower_end = magnitude.begin() + static_cast<std::ptrdiff_t>(top - 2);
  if (std::any_of(magnitude.begin(), lower_end, [](std::int64_t digit) { return digit != 0; }))
    leading |= 1;
  return std::ldexp(static_cast<double>(leading),
                    static_cast<int>(top - 2) * digit_bits + unit_exponent);
}

}  // namespace

void ExactSum::add_to_remainder(double term) {
  remainder_.resize(digit_count + 1);
  add_term(remainder_, term);
}

void ExactSum::add_to_remainder(const Digits& other) {
  remainder_.resize(digit_count + 1);
  for (std::size_t i = 0; i < digit_count; ++i) remainder_[i] += other[i];
  remainder_[flags_word] |= other[flags_word];
  propagate_carries(remainder_, 0, digit_count);
}

double ExactSum::round_with_remainder() const {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (remainder_[flags_word] == not_a_number) return std::numeric_limits<double>::quiet_NaN();
  if (remainder_[flags_word] != 0)
    return remainder_[flags_word] == plus_infinity ? infinity : -infinity;
  Digits digits = remainder_;
  add_term(digits, high_);
  add_term(digits, low_);
  if (digits[digit_count - 1] >= 0) return round_to_double(digits);
  for (std::int64_t& digit : digits) digit = -digit;
  propagate_carries(digits, 0, digit_count);
  return -round_to_double(digits);
}

}  // namespace faro
