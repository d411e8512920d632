// Classifies Writables into the categories that the encoder, printer and hash distinguish.
#pragma once

#include <faro/writables.hpp>

#include <concepts>
#include <optional>
#include <tuple>
#include <type_traits>

namespace faro::detail {

template <class T, template <class...> class Template>
inline constexpr bool is_specialization_of = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_specialization_of<Template<Arguments...>, Template> = true;

template <class T>
concept Number = (std::is_arithmetic_v<T> && sizeof(T) <= 8) || std::is_enum_v<T> ||
                 is_specialization_of<T, VaryingWritable>;
template <class T>
concept String = std::same_as<T, Text> || std::same_as<T, BytesWritable>;
template <class T>
concept Null = std::same_as<T, NullWritable> || std::same_as<T, std::monostate>;
template <class T>
concept Optional = is_specialization_of<T, std::optional>;
template <class T>
concept Variant = is_specialization_of<T, std::variant>;
template <class T>
concept Tuple = is_specialization_of<T, std::pair> || is_specialization_of<T, std::tuple>;

/// A wrapper whose `value` is serialised by another library: see <faro/boost.hpp>.
template <class T>
concept Opaque = requires {
  typename T::ArchivedType;
};

/// A placeholder archive for detecting a `serialize` member.
struct ProbeArchive {
  template <class T>
  ProbeArchive& operator&(const T& /*field*/) {
    return *this;
  }
};
template <class T>
concept Struct = requires(T object, ProbeArchive archive) {
  object.serialize(archive, 0U);
};
template <class T>
concept Record = Struct<T> || Tuple<T>;

template <class T>
concept Range = requires(const T& range) {
  range.size();
  range.begin() != range.end();
};
template <class T>
concept FixedArray = Range<T> && requires {
  std::tuple_size<T>::value;
};
template <class T>
concept Array =
    Range<T> && !String<T> && !Struct<T> && (FixedArray<T> || requires(T array) { array.clear(); });
template <class T>
concept Map = Array<T> && requires {
  typename T::mapped_type;
};

template <class T>
concept Writable = Number<T> || String<T> || Null<T> || Optional<T> || Variant<T> || Opaque<T> ||
    Record<T> || Array<T>;

template <class T>
constexpr void require_writable() {
  static_assert(
      Writable<T>,
      "faro: this type is not a Writable; give it a public `serialize`, wrap it in "
      "faro::Archived from <faro/boost.hpp>, or replace a view by the type that owns the data");
}

/// The underlying arithmetic type of a Number.
template <class T>
struct UnderlyingOf
    : std::conditional_t<std::is_enum_v<T>, std::underlying_type<T>, std::type_identity<T>> {};
template <class T>
struct UnderlyingOf<VaryingWritable<T>> : std::type_identity<T> {};
template <class T>
using Underlying = typename UnderlyingOf<T>::type;

template <class T>
struct ElementOf : std::type_identity<typename T::value_type> {};
template <Map T>
struct ElementOf<T> : std::type_identity<std::pair<typename T::key_type, typename T::mapped_type>> {
};
template <class T>
using Element = typename ElementOf<T>::type;

/// An array whose elements can be overwritten in place.
template <class T>
concept Indexable = !Map<T> && requires(T array, std::size_t i) {
  { array[i] } -> std::same_as<Element<T>&>;
};

inline std::string_view get_bytes(std::string_view text) { return text; }
inline std::string_view get_bytes(BytesView view) { return view.bytes; }

}  // namespace faro::detail
