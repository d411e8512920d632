// `-reducer aggregate`: a key of the form TYPE:id selects the function that reduces its values.
#pragma once

#include <faro/faro.hpp>

#include <map>

namespace streaming {

class Aggregator {
 public:
  /// `key` must outlive the aggregator. Throws Error for an unknown TYPE.
  explicit Aggregator(std::string_view key);

  std::string_view get_id() const { return id_; }
  void add_value(std::string_view value);

  /// The combiner's output: values whose aggregate equals that of the values added.
  std::vector<std::string> format_partial_values() const;
  /// Throws Error if an integer sum is outside the range of a 64-bit integer.
  std::string format_result() const;

 private:
  enum class Type {
    long_sum,
    long_max,
    long_min,
    double_sum,
    string_max,
    string_min,
    unique_count,
    histogram
  };

  std::int64_t narrow_sum(__int128_t sum) const;
  std::string format_histogram() const;

  std::string_view key_;
  std::string_view id_;
  Type type_ = Type::long_sum;
  bool is_empty_ = true;
  // Sums are wider than their terms, so that an overflow does not depend on the order of addition.
  __int128_t integer_ = 0;
  faro::ExactSum finite_sum_;
  double non_finite_sum_ = 0;  // Of the terms that are infinite or NaN.
  std::string text_;
  std::map<std::string, __int128_t, std::less<>> item_counts_;
};

}  // namespace streaming
