#pragma once

#include <faro/writables.hpp>

#include <vector>

namespace faro {

/// A sum of doubles that is not rounded until it is read. The result is independent of order and
/// grouping, so a combiner does not make it depend on the rank count.
class ExactSum {
 public:
  ExactSum(double term = 0) { *this += term; }

  ExactSum& operator+=(double term) {
    // One of the two differences is always exact, so together they prove that `sum` is.
    const double sum = prevent_reassociation(high_ + term);
    if (prevent_reassociation(sum - high_) == term && prevent_reassociation(sum - term) == high_) {
      high_ = sum;
      return *this;
    }
    double high = high_;
    double low = low_;
    const double carry = add_exactly(high, term);
    if (carry != 0 && add_exactly(low, carry) != 0) [[unlikely]] {
      add_to_remainder(term);  // The sum needs more than two doubles, or is not finite.
    } else {
      high_ = high;
      low_ = low;
    }
    return *this;
  }

  ExactSum& operator+=(const ExactSum& other) {
    const double low = other.low_;  // `other` may be this.
    if (!other.remainder_.empty()) add_to_remainder(other.remainder_);
    *this += other.high_;
    return low == 0 ? *this : *this += low;
  }

  /// The double nearest to the sum.
  double value() const { return remainder_.empty() ? high_ + low_ : round_with_remainder(); }

  void serialize(auto& ar, unsigned /*version*/) {
    ar& field("high", high_) & field("low", low_) & field("rest", remainder_);
  }
  void print(auto& out) const { out << value(); }

 private:
  /// Knuth's two-sum: adds `term` to `sum`, and returns the rounding error, or NaN on overflow.
  static double add_exactly(double& sum, double term) {
    const double previous_sum = sum;
    sum = prevent_reassociation(previous_sum + term);
    const double added_part = prevent_reassociation(sum - previous_sum);
    return prevent_reassociation(previous_sum - prevent_reassociation(sum - added_part)) +
           prevent_reassociation(term - added_part);
  }

  /// Prevents -ffast-math from simplifying the two-sum to zero.
  static double prevent_reassociation(double number) {
#ifdef __FAST_MATH__
    asm("" : "+m"(number));
#endif
    return number;
  }

  void add_to_remainder(double term);
  void add_to_remainder(const std::vector<std::int64_t>& other);
  double round_with_remainder() const;

  // The sum is high_ + low_ + remainder_. The remainder is a fixed-point number that is wide enough
  // for any double, and is empty for most sums.
  double high_ = 0;
  double low_ = 0;
  std::vector<std::int64_t> remainder_;
};

}  // namespace faro
