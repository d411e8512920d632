// Decodes the formats of encoding.hpp.
#pragma once

#include <faro/detail/types/encoding.hpp>

namespace faro::detail {

/// Decodes the escaped string at `cursor`, whose bytes are XORed with `mask`, into `text`. Returns
/// the address after its terminator.
const char* read_escaped(const char* cursor, char mask, std::string& text);

template <class T>
T decode_ordered_bits(Bits<T> bits) {
  bits = swap_bytes(bits);
  if constexpr (std::floating_point<T>) {
    bits = (bits & sign_bit<T>) != 0 ? bits ^ sign_bit<T> : ~bits;
  } else if constexpr (std::is_signed_v<T>) {
    bits ^= sign_bit<T>;
  }
  return std::bit_cast<T>(bits);
}

inline std::string_view read_length_prefixed(const char*& cursor) {
  const std::size_t size = read_varint(cursor);
  cursor += size;
  return {cursor - size, size};
}

/// Reads encoded Writables from trusted bytes.
template <Form F>
class Decoder {
 public:
  explicit Decoder(const char* cursor) : cursor_(cursor) {}

  const char* get_position() const { return cursor_; }

  /// Overwrites `value`, reusing its memory where it can.
  template <class T>
  void read(T& value) {
    if constexpr (Number<T>) {
      value = static_cast<T>(read_number<Underlying<T>>());
    } else if constexpr (std::same_as<T, Text>) {
      if (is_ordered) cursor_ = read_escaped(cursor_, static_cast<char>(mask_), value);
      if (!is_ordered) value.assign(read_length_prefixed(cursor_));
    } else if constexpr (String<T>) {
      read(value.bytes);
    } else if constexpr (Opaque<T>) {
      value.load(read_length_prefixed(cursor_));
    } else if constexpr (!is_ordered && NumberArray<T>) {
      value.resize(read_varint(cursor_));
      const std::size_t size = value.size() * sizeof(Element<T>);
      std::copy_n(std::exchange(cursor_, cursor_ + size), size,
                  reinterpret_cast<char*>(std::data(value)));
    } else if constexpr (Array<T>) {
      read_array(value);
    } else if constexpr (Optional<T>) {
      value.reset();
      if (read_number<bool>()) read(value.emplace());
    } else if constexpr (Variant<T>) {
      read_alternative<0>(value, read_number<std::uint8_t>());
    } else if constexpr (Record<T>) {
      for_each_field<T>(value, [this](auto info, auto& member) { this->read_field(info, member); });
    }
  }

  template <class Info, class T>
  void read_field(Info /*info*/, T& member) {
    if (Info::descending) mask_ = ~mask_;
    read(member);
    if (Info::descending) mask_ = ~mask_;
  }

 private:
  static constexpr bool is_ordered = F == Form::ordered;

  template <class T>
  T read_number() {
    const auto bits = load<Bits<T>>(std::exchange(cursor_, cursor_ + sizeof(T)));
    return is_ordered ? decode_ordered_bits<T>(static_cast<Bits<T>>(bits ^ mask_))
                      : std::bit_cast<T>(bits);
  }

  template <class T>
  void read_array(T& array) {
    std::size_t remaining_count = is_ordered ? 0 : read_varint(cursor_);
    const auto has_next = [&] { return is_ordered ? read_number<bool>() : remaining_count-- > 0; };
    if constexpr (Indexable<T>) {
      std::size_t count = 0;
      for (; has_next(); ++count) {
        if constexpr (!FixedArray<T>) {
          if (count == array.size()) array.push_back({});
        }
        read(array[count]);
      }
      if constexpr (!FixedArray<T>) array.resize(count);
    } else {
      for (array.clear(); has_next();) {
        Element<T> element{};
        read(element);
        array.insert(array.end(), std::move(element));
      }
    }
  }

  template <std::size_t I, class T>
  void read_alternative(T& variant, std::size_t index) {
    if constexpr (I < std::variant_size_v<T>) {
      if (index != I) return read_alternative<I + 1>(variant, index);
      if (variant.index() != I) variant.template emplace<I>();
      read(std::get<I>(variant));
    }
  }

  const char* cursor_;
  std::uint64_t mask_ = 0;  // All ones inside a descending field.
};

}  // namespace faro::detail
