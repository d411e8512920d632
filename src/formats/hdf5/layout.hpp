// The mapping from a record type to the datasets of result.h5, which docs/hdf5.md describes.
#pragma once

#include "formats/hdf5/tiling.hpp"
#include "types/rows.hpp"

namespace faro::hdf5 {

inline constexpr int format_version = 2;
/// The attribute of a column that has nulls. It names the column's mask, in the same group.
inline constexpr const char* null_mask_attribute = "null_mask";
/// The same for null elements of an N-by-k column. The mask has the column's shape.
inline constexpr const char* element_null_mask_attribute = "element_null_mask";

/// A dataset of a table.
struct Leaf {
  enum class Role {
    values,
    offsets,       ///< A leading 0, then the end offset of each row's elements.
    text_offsets,  ///< Offsets into the next leaf, which holds text.
    null_mask,     ///< Whether each row is null. The dataset is omitted if none is.
  };

  std::string path;  ///< Relative to its table's group.
  Kind kind;
  std::size_t width;
  Role role = Role::values;
  Shape row_shape{};          ///< The dimensions after the first, as in N-by-k.
  std::string masked_path{};  ///< For a null mask: the path of its column.
  Schema::Logical logical = Schema::Logical::none;
  int scale = 0;

  bool holds_offsets() const { return role == Role::offsets || role == Role::text_offsets; }
  std::size_t get_row_size() const { return width * count_elements(row_shape); }

  /// For offsets: the group that holds them and their data.
  std::string get_group_path() const { return path.substr(0, path.rfind('/')); }
};

/// A node of a record's schema, and the leaf that stores its data.
struct Column {
  Kind kind;
  std::size_t width;
  /// The index of its values, offsets or variant indices. A string's bytes are in the next leaf.
  std::size_t leaf;
  std::vector<Column> children{};
  /// If not 0, it is an array of this many elements, which has no offsets.
  std::size_t length = 0;
  /// Whether it is an optional with a null mask. A null row then has a placeholder in the child.
  bool is_masked = false;
  std::string path{};  ///< Of its dataset or group, relative to its table's group.
};

struct Layout {
  explicit Layout(const RecordType& type, int version = format_version);

  std::vector<Column> columns;  ///< In the order of a row's encoding.
  std::vector<Leaf> leaves;
};

std::string to_json(const RecordType& type);
RecordType parse_record_type(const std::string& json);

}  // namespace faro::hdf5
