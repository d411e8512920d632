// The types of keys and values. A Writable is one of these; a number or enum; a standard container,
// pair, tuple, optional or variant of Writables; or a struct with `serialize`.
#pragma once

#include <faro/array_writable.hpp>

#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <variant>

namespace faro {

using BooleanWritable = bool;
using ByteWritable = std::int8_t;
using ShortWritable = std::int16_t;
using IntWritable = std::int32_t;
using LongWritable = std::int64_t;
using FloatWritable = float;
using DoubleWritable = double;

/// Any bytes, ordered as unsigned and printed as they are. Jobs receive a std::string_view.
using Text = std::string;

/// A non-owning view of a BytesWritable.
struct BytesView {
  std::string_view bytes;
};

/// Like Text, but printed in hexadecimal. Jobs receive a BytesView.
struct BytesWritable {
  std::string bytes;

  operator BytesView() const { return {bytes}; }
  bool operator==(const BytesWritable&) const = default;
  bool operator<(const BytesWritable& other) const { return bytes < other.bytes; }
};

/// The empty value. It takes no space, and is omitted from text output.
struct NullWritable {
  auto operator<=>(const NullWritable&) const = default;
};
inline constexpr NullWritable null;

/// An integer that a SequenceFile stores in Hadoop's variable-length form.
template <class Integer>
struct VaryingWritable {
  Integer value = 0;

  VaryingWritable(Integer initial = 0) : value(initial) {}
  operator Integer() const { return value; }
  VaryingWritable& operator+=(Integer addend) {
    value += addend;
    return *this;
  }
};
using VIntWritable = VaryingWritable<std::int32_t>;
using VLongWritable = VaryingWritable<std::int64_t>;

/// Any scalar. ArrayWritable<AnyWritable> is an array of mixed types.
using AnyWritable = std::variant<NullWritable, bool, ByteWritable, ShortWritable, IntWritable,
                                 LongWritable, float, double, Text, BytesWritable>;

template <class Key, class Value>
using MapWritable = std::map<Key, Value>;

/// A named member of a struct, as its `serialize` passes it to the archive.
template <class T, bool Descending>
struct Field {
  const char* name;
  T& value;
};

/// A member that sorts in ascending order. `name` is also the name of its HDF5 column.
template <class T>
Field<T, false> field(const char* name, T& member) {
  return {name, member};
}

/// A member that sorts in descending order.
template <class T>
Field<T, true> descending(const char* name, T& member) {
  return {name, member};
}

}  // namespace faro
