#pragma once

#include <faro/detail/types/encoding.hpp>

namespace faro {

/// Builds a key whose fields are known only at run time. Written as Text or BytesWritable, its
/// bytes sort in the order of the fields, without a comparator.
class KeyBuilder {
 public:
  KeyBuilder() = default;
  /// A copy starts empty, so that a job that holds a builder can be copied to its tasks.
  KeyBuilder(const KeyBuilder& /*other*/) {}

  void clear() { bytes_.clear(); }
  std::string_view bytes() const { return bytes_.view(); }

  /// Adds any Writable that has an order, or a string view.
  template <class T>
  void add(const T& field, bool descending = false) {
    using Type = std::conditional_t<std::convertible_to<T, std::string_view>, Text, T>;
    const std::size_t start = bytes_.size();
    detail::encode<Type, detail::Form::ordered>(bytes_, field);
    if (descending) detail::invert_bytes_from(bytes_, start);
  }

 private:
  detail::Buffer bytes_;
};

}  // namespace faro
