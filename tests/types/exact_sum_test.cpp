#include <faro/exact_sum.hpp>

#include <boost/multiprecision/cpp_bin_float.hpp>
#include <cmath>

#include "support/catch.hpp"
#include "support/random.hpp"

using faro::ExactSum;

TEST_CASE("an exact sum is the nearest double for any grouping of its terms") {
  using WideFloat = boost::multiprecision::number<
      boost::multiprecision::cpp_bin_float<2200, boost::multiprecision::digit_base_2>>;
  Random random(3);
  for (int iteration = 0; iteration < 400; ++iteration) {
    const auto exponent_range = random.choose<std::size_t>({1, 60, 200, 2000});
    const auto min_exponent = static_cast<int>(random.next_below(2031 - exponent_range)) - 1074;
    WideFloat expected = 0;
    std::array<ExactSum, 3> groups;
    for (std::size_t remaining = random.next_below(60); remaining > 0; --remaining) {
      const auto mantissa = static_cast<double>(static_cast<std::int64_t>(random.next_bits()) >>
                                                random.choose({11, 40, 62}));
      const double term =
          std::ldexp(mantissa, min_exponent + static_cast<int>(random.next_below(exponent_range)));
      expected += term;
      groups.at(random.next_below(3)) += term;
    }
    groups[1] += groups[2];
    groups[0] += groups[1];
    REQUIRE(groups[0].value() == expected.convert_to<double>());
  }
}

TEST_CASE("an exact sum handles intermediate overflow and non-finite terms") {
  const auto compute_sum = [](std::initializer_list<double> terms) {
    ExactSum total;
    for (const double term : terms) total += term;
    return total.value();
  };
  CHECK(compute_sum({1.7e308, 1.7e308, 1e-300, -1.7e308, -1.7e308}) == 1e-300);
  CHECK(compute_sum({1.7e308, 1.7e308}) == INFINITY);
  CHECK(compute_sum({0x1p53, 1, 0x1p-200}) == 0x1p53 + 2);
  CHECK(compute_sum({1, -INFINITY}) == -INFINITY);
  CHECK(std::isnan(compute_sum({INFINITY, 1, -INFINITY})));
}
