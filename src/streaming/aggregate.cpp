#include "aggregate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cmath>
#include <limits>

namespace streaming {
namespace {

/// In the order of Aggregator::Type.
constexpr std::array<std::string_view, 8> type_names = {
    "LongValueSum",   "LongValueMax",   "LongValueMin",   "DoubleValueSum",
    "StringValueMax", "StringValueMin", "UniqValueCount", "ValueHistogram"};

constexpr __int128_t min_int64 = std::numeric_limits<std::int64_t>::min();
constexpr __int128_t max_int64 = std::numeric_limits<std::int64_t>::max();

/// Appends 64-bit terms that add up to `sum`, each after `prefix`.
void append_integer_terms(__int128_t sum, const std::string& prefix,
                          std::vector<std::string>& values) {
  do {
    const auto term = static_cast<std::int64_t>(std::clamp(sum, min_int64, max_int64));
    values.push_back(prefix + std::to_string(term));
    sum -= term;
  } while (sum != 0);
}

/// Appends finite doubles that add up to exactly `sum`.
void append_double_terms(faro::ExactSum sum, std::vector<std::string>& values) {
  constexpr double max_double = std::numeric_limits<double>::max();
  do {
    const double term = std::clamp(sum.value(), -max_double, max_double);
    values.push_back(faro::to_text(term));
    sum += -term;
  } while (sum.value() != 0);
}

}  // namespace

Aggregator::Aggregator(std::string_view key) : key_(key) {
  const std::string_view name = key.substr(0, key.find(':'));
  // The exact comparison comes first because it is much faster, and this runs once per key.
  const auto* found = std::find(type_names.begin(), type_names.end(), name);
  if (found == type_names.end()) {
    found = std::find_if(type_names.begin(), type_names.end(), [&](std::string_view type_name) {
      return boost::iequals(type_name, name);
    });
  }
  if (found == type_names.end() || name.size() == key.size()) {
    throw faro::Error("aggregate: the key " + faro::quote(key) +
                      " does not start with a type and a colon, such as LongValueSum:");
  }
  type_ = static_cast<Type>(found - type_names.begin());
  id_ = key.substr(name.size() + 1);
}

void Aggregator::add_value(std::string_view value) try {
  const auto parse_integer = [](std::string_view text) -> __int128_t {
    return faro::parse<std::int64_t>(faro::trim(text));
  };
  const bool is_first = std::exchange(is_empty_, false);
  switch (type_) {
    case Type::long_sum: integer_ += parse_integer(value); break;
    case Type::long_max:
      integer_ = std::max(is_first ? min_int64 : integer_, parse_integer(value));
      break;
    case Type::long_min:
      integer_ = std::min(is_first ? max_int64 : integer_, parse_integer(value));
      break;
    case Type::double_sum:
      if (const auto term = faro::parse<double>(faro::trim(value)); std::isfinite(term)) {
        finite_sum_ += term;
      } else {
        non_finite_sum_ += term;
      }
      break;
    case Type::string_max:
      if (is_first || value > text_) text_ = value;
      break;
    case Type::string_min:
      if (is_first || value < text_) text_ = value;
      break;
    case Type::unique_count: ++item_counts_[std::string(value)]; break;
    case Type::histogram: {
      const std::size_t tab_position = value.rfind('\t');
      item_counts_[std::string(value.substr(0, tab_position))] +=
          tab_position == std::string_view::npos ? 1
                                                 : parse_integer(value.substr(tab_position + 1));
    }
  }
} catch (const faro::BadRecord& error) {
  throw faro::Error("aggregate: for the key " + faro::quote(key_) + ", " + error.what());
}

std::vector<std::string> Aggregator::format_partial_values() const {
  std::vector<std::string> values;
  if (type_ == Type::long_sum) {
    append_integer_terms(integer_, "", values);
  } else if (type_ == Type::double_sum && std::isfinite(non_finite_sum_)) {
    append_double_terms(finite_sum_, values);
  } else if (type_ == Type::histogram) {
    for (const auto& [item, count] : item_counts_) append_integer_terms(count, item + '\t', values);
  } else if (type_ == Type::unique_count) {
    for (const auto& [item, count] : item_counts_) values.push_back(item);
  } else {
    values.push_back(format_result());
  }
  return values;
}

std::string Aggregator::format_result() const {
  switch (type_) {
    case Type::long_sum:
    case Type::long_max:
    case Type::long_min: return std::to_string(narrow_sum(integer_));
    case Type::double_sum:
      return faro::to_text(std::isfinite(non_finite_sum_) ? finite_sum_.value() : non_finite_sum_);
    case Type::string_max:
    case Type::string_min: return text_;
    case Type::unique_count: return std::to_string(item_counts_.size());
    case Type::histogram: break;
  }
  return format_histogram();
}

std::int64_t Aggregator::narrow_sum(__int128_t sum) const {
  if (sum < min_int64 || sum > max_int64) {
    throw faro::Error(
        fmt::format("aggregate: for the key {}, the sum {} overflows a 64-bit integer",
                    faro::quote(key_), sum));
  }
  return static_cast<std::int64_t>(sum);
}

std::string Aggregator::format_histogram() const {
  std::vector<std::int64_t> counts;
  double count_sum = 0;
  for (const auto& item : item_counts_)
    count_sum += static_cast<double>(counts.emplace_back(narrow_sum(item.second)));
  std::sort(counts.begin(), counts.end());
  const auto item_count = static_cast<double>(counts.size());
  double squared_deviations = 0;
  for (const std::int64_t count : counts)
    squared_deviations += std::pow(static_cast<double>(count) - count_sum / item_count, 2);
  return faro::to_text(std::tuple(counts.size(), counts.front(), counts[counts.size() / 2],
                                  counts.back(), count_sum / item_count,
                                  std::sqrt(squared_deviations / item_count)));
}

}  // namespace streaming
