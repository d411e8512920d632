// Implicit conversions from the types that a job writes to the types that it declares.
#pragma once

#include <faro/detail/types/type_traits.hpp>
#include <faro/detail/util/errors.hpp>

namespace faro::detail {

/// Whether a job may write a `SourceType` where it declared a `T`: the same type, a number of at
/// most the same width, a string view, or an array or tuple of such types.
template <class SourceType, class T>
constexpr bool is_writable_as() {
  if constexpr (std::same_as<SourceType, T>) {
    return true;
  } else if constexpr (Number<T> && Number<SourceType>) {
    using From = Underlying<SourceType>;
    using To = Underlying<T>;
    if (std::is_enum_v<T> || std::same_as<From, bool> || std::same_as<To, bool>) return false;
    if (std::integral<From> != std::integral<To>) return std::integral<From>;
    return sizeof(From) <= sizeof(To);
  } else if constexpr (String<T>) {
    return std::convertible_to<const SourceType&, std::string_view> ||
           (std::same_as<T, BytesWritable> && std::same_as<SourceType, BytesView>);
  } else if constexpr (Opaque<T>) {
    return std::same_as<SourceType, typename T::ArchivedType>;
  } else if constexpr (Array<T> && !FixedArray<T> && Range<SourceType> &&
                       !requires { typename T::key_type; }) {
    return !std::convertible_to<const SourceType&, std::string_view> &&
           is_writable_as<std::remove_cv_t<typename SourceType::value_type>, Element<T>>();
  } else if constexpr (Tuple<T> && Tuple<SourceType>) {
    if constexpr (std::tuple_size_v<T> == std::tuple_size_v<SourceType>) {
      return []<std::size_t... I>(std::index_sequence<I...>) {
        return (is_writable_as<std::remove_cvref_t<std::tuple_element_t<I, SourceType>>,
                               std::tuple_element_t<I, T>>() &&
                ...);
      }
      (std::make_index_sequence<std::tuple_size_v<T>>());
    }
  }
  return false;
}

/// Converts a number that is writable as `T`. Throws if the conversion would change its sign.
template <class T, class SourceType>
Underlying<T> convert_number(SourceType given) {
  const auto number = static_cast<Underlying<T>>(given);
  if constexpr (std::is_signed_v<Underlying<T>> && std::is_unsigned_v<Underlying<SourceType>>) {
    if (number < 0) [[unlikely]]
      throw_sign_change(static_cast<std::uint64_t>(given), sizeof number);
  } else if constexpr (std::is_unsigned_v<Underlying<T>> &&
                       std::is_signed_v<Underlying<SourceType>>) {
    if (static_cast<Underlying<SourceType>>(given) < 0) [[unlikely]]
      throw_sign_change(static_cast<std::int64_t>(given), sizeof number);
  }
  return number;
}

}  // namespace faro::detail
