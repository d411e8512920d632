// Encodes the key columns of a row as bytes that compare as the values do, with nulls last. No key
// is a prefix of another key of the same columns.
//
//   null                     FF
//   integer, decimal, time   80 + n, or 7F - n if negative; its n significant bytes, big-endian
//   floating point           01; as a double in encoding.hpp, with -0 as 0 and NaN as the largest
//   string                   01; as in encoding.hpp
//   list                     01; its elements; 00
//
// In a descending column, all bytes of a value other than null are inverted.
#pragma once

#include <faro/detail/combine/combining_table.hpp>

#include "types/column_types.hpp"
#include "types/row_codec.hpp"

namespace faro {

inline constexpr char null_key_byte = '\xFF';

/// Writes to padded memory, and returns the end.
inline char* write_ordered_integer(char* start, std::int64_t value) {
  const auto bits = static_cast<std::uint64_t>(value);
  const auto sign_mask = static_cast<std::uint64_t>(value >> 63);
  const auto size = static_cast<unsigned>(71 - std::countl_zero(bits ^ sign_mask)) / 8;
  *start = static_cast<char>((0x80 + size) ^ sign_mask);
  store_big_endian<std::uint64_t>(start + 1, bits << (64 - 8 * size) % 64);
  return start + 1 + size;
}

inline void append_ordered_integer(Buffer& out, std::int64_t value) {
  out.commit_tail(write_ordered_integer(out.reserve_tail(1 + sizeof value), value));
}

void append_ordered_wide_integer(Buffer& out, Int128 value);

/// Reads the result of either function above from padded memory.
inline Int128 read_ordered_integer(const char*& cursor) {
  const auto tag = static_cast<std::uint8_t>(*cursor++);
  const std::int64_t sign_mask = tag < 0x80 ? -1 : 0;
  const auto size = static_cast<unsigned>((tag ^ sign_mask) & 0x7F);
  const char* const start = std::exchange(cursor, cursor + size);
  if (size < sizeof(std::uint64_t)) [[likely]] {
    const std::uint64_t bits =
        load_big_endian<std::uint64_t>(start) ^ static_cast<std::uint64_t>(sign_mask);
    return static_cast<std::int64_t>(bits >> 1 >> (63 - 8 * size)) ^ sign_mask;
  }
  auto bits = static_cast<Uint128>(sign_mask);
  for (unsigned i = 0; i < size; ++i) bits = bits << 8 | static_cast<std::uint8_t>(start[i]);
  return static_cast<Int128>(bits);
}

/// Appends one value in ascending order.
void append_ordered_value(Buffer& out, const Column& column, const ColumnType& type,
                          std::size_t row);

/// Reads a floating-point value that is not null.
double read_ordered_double(const char*& cursor);

/// Reads a value in ascending order from padded memory, and appends it as ValueCodec does.
void convert_ordered_value(const char*& cursor, const ColumnType& type, bool is_nullable,
                           Buffer& out);

/// Each task needs its own copy.
class KeyCodec {
 public:
  /// The column is at `index` of the batches. `prefix`, if any, is a byte that precedes it.
  void add_column(const ColumnSchema& column, std::size_t index, bool is_descending = false,
                  std::optional<char> prefix = {});

  /// Selects the batch that the following calls encode.
  void set_batch(const RecordBatch& batch);

  void encode(Buffer& out, std::size_t row) const {
    for (const Field& field : fields_) field.encode(out, row);
  }
  /// Encodes every row. The batch must fit in `keys`.
  void encode_batch(const RecordBatch& batch, detail::KeyBatch& keys);
  bool may_have_null() const;
  bool has_null(std::size_t row) const;

  // These functions need ascending columns without prefixes.

  /// The part of a padded `key` that holds this codec's columns, which may be followed by others.
  std::string_view get_prefix(std::string_view key) const;
  /// For Stage::same_group: whether two keys have the same prefix.
  detail::KeyPredicate make_group_predicate() const;
  std::string format_key(std::string_view key) const;

 private:
  /// How the values of the current batch are encoded.
  enum class Method { int64, plain_string, general };

  struct Field {
    ColumnSchema schema;
    std::size_t index;
    bool is_descending;
    std::optional<char> prefix;
    Method method = Method::general;
    const Column* column = nullptr;

    [[gnu::always_inline]] void encode(Buffer& out, std::size_t row) const {
      if (method == Method::general) return encode_general(out, row);
      out.commit_tail(write_plain(out.reserve_tail(get_max_size(row, row + 1)), row));
    }

    // These two functions require a method other than `general`.

    std::size_t get_max_size(std::size_t first_row, std::size_t end_row) const {
      const std::size_t size = (end_row - first_row) * (2 + sizeof(std::int64_t));
      if (method == Method::int64) return size;
      return size + static_cast<std::size_t>(column->offsets[end_row] - column->offsets[first_row]);
    }

    /// Writes to padded memory, and returns the end.
    [[gnu::always_inline]] char* write_plain(char* start, std::size_t row) const {
      if (prefix) *start++ = *prefix;
      if (column->is_null(row)) {
        *start = null_key_byte;
        return start + 1;
      }
      if (method == Method::int64) {
        const auto value = column->get_value<std::int64_t>(row);
        return write_ordered_integer(start, is_descending ? ~value : value);
      }
      char* const end =
          detail::copy_to_padded<detail::short_copy_width>(start + 1, column->get_string(row));
      *start = 1;
      *end = 0;
      return end + 1;
    }

    void encode_general(Buffer& out, std::size_t row) const;
  };

  /// For a batch in which no field has the method `general`. It keeps the cursor in a register.
  void encode_plain_batch(detail::KeyBatch& keys) const;

  std::vector<Field> fields_;
};

}  // namespace faro
