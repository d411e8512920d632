// Determines whether the grouping of a combiner's calls can show in its result.
#pragma once

#include <faro/detail/combine/self_contained.hpp>
#include <faro/detail/types/fields.hpp>
#include <faro/exact_sum.hpp>

namespace faro::detail {

/// Whether a `T` may hold a plain floating-point number, whose addition is not associative.
template <class T>
bool may_hold_floating_point(int depth = 0) {
  constexpr int max_depth = 8;  // Ends the search in a recursive type.
  if (++depth > max_depth) return false;
  if constexpr (std::same_as<T, ExactSum> || String<T>) {
    return false;
  } else if constexpr (Array<T> || Optional<T>) {
    return may_hold_floating_point<Element<T>>(depth);
  } else if constexpr (Variant<T>) {
    return [depth]<class... Held>(std::variant<Held...>*) {
      return (may_hold_floating_point<Held>(depth) || ...);
    }(static_cast<T*>(nullptr));
  } else if constexpr (Opaque<T>) {
    return !is_self_contained<typename T::ArchivedType, /*AllowsFloatingPoint=*/false>();
  } else if constexpr (Record<T>) {
    bool is_found = false;
    T record{};
    for_each_field<T>(record, [&]<class Info>(Info, const auto&) {
      is_found = is_found || may_hold_floating_point<typename Info::Type>(depth);
    });
    return is_found;
  } else {
    return std::floating_point<T>;
  }
}

}  // namespace faro::detail
