// The types in which a job receives its keys and values.
#pragma once

#include <faro/detail/types/decoding.hpp>

namespace faro::detail {

/// Holds the key or value last decoded, as a job receives it: a view for a string, and otherwise a
/// reference. Either remains valid until the next read.
template <class T, Form F = Form::compact>
class DecodeBuffer {
 public:
  const auto& read_key(std::string_view bytes) {
    if constexpr (String<T>) {
      value_ = View{bytes};
    } else {
      Decoder<F>(bytes.data()).read(value_);
    }
    return get();
  }

  /// Decodes only the fields from index `first`, which start at `bytes`.
  const auto& read_fields_from(int first, const char* bytes) {
    Decoder<F> decoder(bytes);
    for_each_field<T>(value_, [&](auto info, auto& member) {
      if (first-- <= 0) decoder.read_field(info, member);
    });
    return get();
  }

  const auto& read_value(const char*& cursor) {
    if constexpr (String<T>) {
      value_ = View{read_length_prefixed(cursor)};
    } else {
      Decoder<Form::compact> decoder(cursor);
      decoder.read(value_);
      cursor = decoder.get_position();
    }
    return get();
  }

  const auto& get() const {
    if constexpr (Opaque<T>) {
      return value_.value;
    } else {
      return value_;
    }
  }

 private:
  using View = std::conditional_t<std::same_as<T, Text>, std::string_view, BytesView>;
  std::conditional_t<String<T>, View, T> value_{};
};

/// The type in which a job receives a `T`.
template <class T>
using ArgumentType = std::remove_cvref_t<decltype(DecodeBuffer<T>().get())>;

/// Converts a value that is writable as `T`. A `T` is returned by reference.
template <class T, class SourceType>
decltype(auto) convert_to(const SourceType& value) {
  if constexpr (std::same_as<SourceType, T>) {
    return (value);
  } else if constexpr (Number<T>) {
    return T(convert_number<T>(value));
  } else if constexpr (Opaque<SourceType>) {
    return (value.value);
  } else if constexpr (Opaque<T>) {
    return T{value};
  } else if constexpr (String<T>) {
    return T{std::string(get_bytes(value))};
  } else {
    Buffer bytes;
    encode<T, Form::compact>(bytes, value);
    T converted{};
    Decoder<Form::compact>(bytes.data()).read(converted);
    return converted;
  }
}

/// Converts a value that is writable as `T` to `ArgumentType<T>`.
template <class T, class SourceType>
decltype(auto) convert_to_argument(const SourceType& value) {
  if constexpr (String<T>) {
    return ArgumentType<T>{get_bytes(value)};
  } else {
    return convert_to<ArgumentType<T>>(value);
  }
}

}  // namespace faro::detail
