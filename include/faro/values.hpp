#pragma once

#include <faro/detail/types/type_traits.hpp>
#include <faro/detail/util/errors.hpp>

#include <iterator>

namespace faro {

/// The values of one group, as `reduce` receives them: a single-pass range that streams from the
/// merge, and so may be larger than memory. Each value remains valid until the next is read.
template <class Groups>
class Values {
 public:
  /// Without `groups`, the range is empty.
  explicit Values(Groups* groups = nullptr) : groups_(groups) {}

  /// Whether no values are left.
  bool empty() const { return groups_ == nullptr || !groups_->has_value(); }
  /// The current value. The range must not be empty.
  const auto& front() const { return groups_->value(); }
  /// The complete key of `front()`. It changes within a group only in a secondary sort.
  const auto& key() const { return groups_->current_key(); }
  /// In a secondary sort, skips to the group's next distinct key. Returns false if there is none.
  bool next_key() { return groups_->next_key(); }

  // The range is also its iterator type.
  using value_type = std::remove_cvref_t<decltype(std::declval<Groups>().value())>;
  using reference = const value_type&;
  using pointer = const value_type*;
  using difference_type = std::ptrdiff_t;
  using iterator_category = std::input_iterator_tag;
  Values begin() const { return *this; }
  Values end() const { return Values(); }
  bool operator==(const Values& other) const { return empty() == other.empty(); }
  const value_type& operator*() const { return front(); }
  Values& operator++() {
    groups_->next_value();
    return *this;
  }
  void operator++(int) { ++*this; }

 private:
  Groups* groups_;
};

/// Sums a range of values with `+=`. Throws Error on integer overflow.
template <class Range>
auto sum(const Range& values) {
  std::remove_cvref_t<decltype(*values.begin())> total{};
  for (const auto& value : values) {
    if constexpr (std::integral<decltype(total)>) {
      if (__builtin_add_overflow(total, value, &total)) [[unlikely]]
        detail::throw_integer_overflow(sizeof total, std::is_signed_v<decltype(total)>);
    } else {
      total += value;
    }
  }
  return total;
}

}  // namespace faro
