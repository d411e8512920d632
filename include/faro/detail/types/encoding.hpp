// Encodes Writables in two forms.
//
//              Compact (values)           Ordered (keys): bytes compare as the values do
//   number     as in memory               big-endian; sign flipped; negative floats inverted
//   string     varint size, bytes         00 and 01 escaped as 01 01 and 01 02; ends with 00
//   array      varint count, elements     01 before each element; ends with 00
//   optional   00, or 01 and the value    the same
//   variant    index byte, the value      the same
//   record     its fields                 its fields, with descending ones inverted
#pragma once

#include <faro/detail/types/conversion.hpp>
#include <faro/detail/types/fields.hpp>
#include <faro/detail/util/buffer.hpp>

#include <limits>

namespace faro::detail {

enum class Form {
  compact,
  ordered,
  row,  ///< Compact, with a check that the fields match the type's Schema.
};

void append_escaped(Buffer& out, std::string_view text);

template <class T>
using Bits = std::conditional_t<
    sizeof(T) == 1, std::uint8_t,
    std::conditional_t<sizeof(T) == 2, std::uint16_t,
                       std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>>;

template <class T>
inline constexpr auto sign_bit = static_cast<Bits<T>>(Bits<T>{1} << (8 * sizeof(T) - 1));

/// The bits of a number, with every NaN replaced by the canonical NaN, as in Hadoop.
template <class T>
Bits<T> get_canonical_bits(T number) {
  if constexpr (std::floating_point<T>) {
    if (__builtin_isnan(number)) number = std::numeric_limits<T>::quiet_NaN();
  }
  return std::bit_cast<Bits<T>>(number);
}

template <class T>
Bits<T> encode_ordered_bits(T number) {
  Bits<T> bits = get_canonical_bits(number);
  if constexpr (std::floating_point<T>) {
    bits = (bits & sign_bit<T>) != 0 ? ~bits : bits ^ sign_bit<T>;
  } else if constexpr (std::is_signed_v<T>) {
    bits ^= sign_bit<T>;
  }
  return swap_bytes(bits);
}

/// A resizable, contiguous array of numbers, whose compact form is a copy of its memory.
template <class T>
concept NumberArray = Array<T> && Number<Element<T>> && requires(T array) {
  array.data();
  array.resize(0);
};

/// The encoded size, if it is the same for all values of `T`. A struct has none, because its
/// `serialize` may depend on the value.
template <class T>
constexpr std::optional<std::size_t> get_fixed_size() {
  if constexpr (Number<T>) {
    return sizeof(Underlying<T>);
  } else if constexpr (Tuple<T>) {
    return []<template <class...> class Fields, class... Field>(Fields<Field...>*) {
      const bool is_fixed = (get_fixed_size<Field>() && ...);
      return is_fixed ? std::optional((get_fixed_size<Field>().value_or(0) + ... + std::size_t{0}))
                      : std::nullopt;
    }(static_cast<T*>(nullptr));
  }
  return std::nullopt;
}

inline void invert_bytes_from(Buffer& out, std::size_t start) {
  for (char *byte = out.data() + start, *end = out.data() + out.size(); byte != end; ++byte) {
    *byte = static_cast<char>(~*byte);
  }
}

/// Appends `value`, encoded as a `T`.
template <class T, Form F, class SourceType>
inline void encode(Buffer& out, const SourceType& value);

template <class T, Form F, class SourceType>
inline void encode_array(Buffer& out, const SourceType& array) {
  constexpr bool is_ordered = F == Form::ordered;
  if (!is_ordered) out.append_varint(array.size());
  if constexpr (!is_ordered && NumberArray<T> && std::same_as<SourceType, T>) {
    out.append({reinterpret_cast<const char*>(array.data()), array.size() * sizeof(Element<T>)});
  } else {
    for (const auto& element : array) {
      if (is_ordered) out.push_back(1);
      encode<Element<T>, F>(out, element);
    }
    if (is_ordered) out.push_back(0);
  }
}

template <class T, Form F, class SourceType>
inline void encode(Buffer& out, const SourceType& value) {
  require_writable<T>();
  constexpr bool is_ordered = F == Form::ordered;
  static_assert(!is_ordered || !(Opaque<T> || requires { typename T::hasher; }),
                "faro: this key type has no order; use an ordered type, or give the job a "
                "`less(a, b)` comparator");
  if constexpr (Number<T> && is_ordered) {
    out.append_raw(encode_ordered_bits(convert_number<T>(value)));
  } else if constexpr (Number<T>) {
    out.append_raw(convert_number<T>(value));
  } else if constexpr (String<T> && is_ordered) {
    append_escaped(out, get_bytes(value));
  } else if constexpr (String<T>) {
    out.append_varint(get_bytes(value).size());
    out.append(get_bytes(value));
  } else if constexpr (Opaque<T>) {
    encode<Text, F>(out, T::save(value));
  } else if constexpr (Array<T>) {
    encode_array<T, F>(out, value);
  } else if constexpr (Optional<T>) {
    out.push_back(value ? 1 : 0);
    if (value) encode<Element<T>, F>(out, *value);
  } else if constexpr (Variant<T>) {
    out.push_back(static_cast<char>(value.index()));
    std::visit([&]<class Alternative>(
                   const Alternative& alternative) { encode<Alternative, F>(out, alternative); },
               value);
  } else if constexpr (Record<T>) {
    if constexpr (F == Form::row && Struct<T>) check_field_types(value);
    for_each_field<T>(value, [&]<class Info>(Info, const auto& member) {
      using Field = typename Info::Type;
      if constexpr (is_ordered && Info::descending && Number<Field>) {
        const auto bits = encode_ordered_bits(convert_number<Field>(member));
        out.append_raw(static_cast<decltype(bits)>(~bits));
      } else {
        const std::size_t start = out.size();
        encode<Field, F>(out, member);
        if (is_ordered && Info::descending) invert_bytes_from(out, start);
      }
    });
  }
}

/// Appends a complete key. The entry stores its size, so a string needs no escapes or terminator.
template <class Key, Form F, class SourceType>
inline void encode_key(Buffer& out, const SourceType& key) {
  if constexpr (String<Key>) {
    out.append(get_bytes(key));
  } else {
    encode<Key, F>(out, key);
  }
}

}  // namespace faro::detail
