// Describes a Writable at run time, so that compiled code can read its compact form.
#pragma once

#include <faro/printer.hpp>

#include <vector>

namespace faro::detail {

struct Schema {
  enum class Kind : std::uint8_t {
    null,
    boolean,
    signed_integer,
    unsigned_integer,
    varying_integer,  // Signed; differs only in a SequenceFile.
    floating_point,
    text,
    bytes,
    array,     // One child: the element.
    map,       // One child: a record of key and value.
    optional,  // One child.
    variant,   // One child per alternative.
    record,    // One child per field.
  };

  /// The meaning of a signed integer.
  enum class Logical : std::uint8_t {
    none,
    date,           // Days since 1970-01-01.
    timestamp,      // Units of 10^-scale seconds since 1970-01-01 00:00:00, in no time zone.
    timestamp_utc,  // The same, in UTC.
    decimal,        // Units of 10^-scale. Its width may also be 16.
  };

  Kind kind = Kind::null;
  std::size_t width = 0;  ///< The size of a number, in bytes.
  std::string name{};     ///< The name of a record's field, or empty.
  std::vector<Schema> children{};
  bool has_custom_text = false;  ///< Whether it or a descendant is a char or has a `print` member.
  Logical logical = Logical::none;
  int precision = 0;  ///< Of a decimal: the number of digits.
  int scale = 0;
  std::size_t length = 0;  ///< For an array: the element count of every value, if fixed.

  void add(Schema child, const char* child_name = nullptr) {
    if (child_name != nullptr) child.name = child_name;
    has_custom_text = has_custom_text || child.has_custom_text;
    children.push_back(std::move(child));
  }
};

template <class T>
Schema make_schema(int depth = 0) {
  if (++depth > 64) throw_recursive_type();
  using Kind = Schema::Kind;
  Schema schema{.has_custom_text = HasCustomText<T> || Opaque<T> || std::same_as<T, char>};
  if constexpr (Number<T>) {
    schema.width = sizeof(T);
    schema.kind = std::is_signed_v<Underlying<T>> ? Kind::signed_integer : Kind::unsigned_integer;
    if (std::same_as<T, bool>) schema.kind = Kind::boolean;
    if (std::floating_point<T>) schema.kind = Kind::floating_point;
    if (is_specialization_of<T, VaryingWritable>) schema.kind = Kind::varying_integer;
  } else if constexpr (String<T> || Opaque<T>) {
    schema.kind = std::same_as<T, Text> ? Kind::text : Kind::bytes;
  } else if constexpr (Array<T> || Optional<T>) {
    schema.kind = Optional<T> ? Kind::optional : (Map<T> ? Kind::map : Kind::array);
    schema.add(make_schema<Element<T>>(depth));
    if constexpr (FixedArray<T>) schema.length = std::tuple_size_v<T>;
  } else if constexpr (Variant<T>) {
    schema.kind = Kind::variant;
    [&]<class... Alternatives>(std::variant<Alternatives...>*) {
      (schema.add(make_schema<Alternatives>(depth)), ...);
    }(static_cast<T*>(nullptr));
  } else if constexpr (Record<T>) {
    schema.kind = Kind::record;
    T record{};
    for_each_field<T>(record, [&]<class Info>(Info info, const auto&) {
      schema.add(make_schema<typename Info::Type>(depth), info.name);
    });
  }
  return schema;
}

/// The text format of a record.
enum class TextForm : std::uint8_t {
  lines,   ///< Key, tab, value, line end.
  raw,     ///< The bytes of a string key and a string value, with nothing between or after.
  custom,  ///< Formatted by the job's code.
};

/// The run-time form of a faro::Grid.
struct GridType {
  std::string name;
  std::vector<std::uint64_t> shape;
  std::uint64_t cell_count = 0;
  std::string fill_value;  ///< The bytes of one number.
};

/// The type of an output's records.
struct RecordType {
  Schema key;
  Schema value;
  TextForm text_form = TextForm::lines;
  std::optional<GridType> grid{};  ///< If set, the key is a cell's 64-bit row-major index.
};

}  // namespace faro::detail
