// Determines at compile time that copies of a type share no memory, so that a fold over
// Archived<T> can copy and measure a T without serialising it.
#pragma once

#include <faro/detail/types/type_traits.hpp>

namespace faro::detail {

inline constexpr std::size_t max_bound_field_count = 8;

struct AnyField {
  template <class T>
  operator T() const;
};

/// Initialises only the parts of the aggregate `Owner` that a structured binding may reject.
template <class Owner>
struct BaseOrUnion {
  template <class T>
  requires std::is_base_of_v<T, Owner> || std::is_union_v<T>
  operator T() const;
};

/// The number of members of the aggregate `T`, or 0 if `tie_fields` cannot bind them.
template <class T, class... Fields>
constexpr std::size_t count_bindable_fields() {
  if constexpr (sizeof...(Fields) > max_bound_field_count || requires {
                  T{Fields()..., BaseOrUnion<T>()};
                }) {
    return 0;
  } else if constexpr (requires { T{Fields()..., AnyField()}; }) {
    return count_bindable_fields<T, Fields..., AnyField>();
  } else {
    // clang-format off
    constexpr bool has_more_fields = requires { T{Fields()..., {}}; };
    // Without their own braces, the initialisers count each element of a C array.
    constexpr bool is_member_count = requires { T{{Fields()}...}; };
    // clang-format on
    return is_member_count && !has_more_fields ? sizeof...(Fields) : 0;
  }
}

template <class T>
concept BindableAggregate = std::is_aggregate_v<T> && std::is_class_v<T> &&
                            (count_bindable_fields<T>() > 0) &&
                            !requires {
  std::tuple_size<T>::value;
};

/// Returns a tuple of references to the members of a BindableAggregate.
template <class T>
auto tie_fields(const T& object) {
#define FARO_TIE_FIELDS(count, ...)                      \
  if constexpr (count_bindable_fields<T>() == (count)) { \
    const auto& [__VA_ARGS__] = object;                  \
    return std::tie(__VA_ARGS__);                        \
  }
  FARO_TIE_FIELDS(1, a)
  FARO_TIE_FIELDS(2, a, b)
  FARO_TIE_FIELDS(3, a, b, c)
  FARO_TIE_FIELDS(4, a, b, c, d)
  FARO_TIE_FIELDS(5, a, b, c, d, e)
  FARO_TIE_FIELDS(6, a, b, c, d, e, f)
  FARO_TIE_FIELDS(7, a, b, c, d, e, f, g)
  FARO_TIE_FIELDS(8, a, b, c, d, e, f, g, h)
#undef FARO_TIE_FIELDS
}

/// Whether `T` consists only of numbers, strings, standard containers, tuples and bindable
/// aggregates. False is the safe result; `MaxDepth` ends the search in a recursive type.
template <class T, bool AllowsFloatingPoint = true, int MaxDepth = 10>
constexpr bool is_self_contained() {
  if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T> || String<T>) {
    return AllowsFloatingPoint || !std::floating_point<T>;
  } else if constexpr (MaxDepth == 0) {
    return false;
  } else if constexpr (Array<T>) {
    if constexpr (FixedArray<T> || requires { typename T::allocator_type; })
      return is_self_contained<Element<T>, AllowsFloatingPoint, MaxDepth - 1>();
  } else if constexpr (Tuple<T>) {
    return []<template <class...> class Fields, class... Field>(Fields<Field...>*) {
      return (is_self_contained<std::remove_cvref_t<Field>, AllowsFloatingPoint, MaxDepth - 1>() &&
              ...);
    }(static_cast<T*>(nullptr));
  } else if constexpr (BindableAggregate<T>) {
    return is_self_contained<decltype(tie_fields(std::declval<T>())), AllowsFloatingPoint,
                             MaxDepth - 1>();
  }
  return false;
}

}  // namespace faro::detail
