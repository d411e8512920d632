#pragma once

#include <memory_resource>

#include "formats/parquet/arrow_module.hpp"
#include "types/rows.hpp"

namespace faro {

/// Divides records in Sink::Encoding::rows into the levels and values of Parquet's leaf columns.
class RowShredder {
 public:
  explicit RowShredder(const RecordType& type);
  RowShredder(const RowShredder&) = delete;

  std::vector<ParquetField> get_fields() const;
  std::size_t get_leaf_count() const { return leaf_count_; }

  /// `rows` must be padded. Throws Error for a text that is not valid UTF-8.
  void write_rows(std::string_view rows, std::uint64_t row_count, ParquetWriter& writer);

 private:
  struct Node {
    const Schema* schema;               ///< Including any optionals.
    ParquetField field;                 ///< Without its children.
    bool is_json = false;               ///< A variant is stored as its JSON text.
    std::int16_t repetition_level = 0;  ///< Of the elements of a list or map, after the first.
    std::size_t first_leaf = 0;
    std::size_t end_leaf = 0;
    std::vector<Node> children{};
  };
  struct Levels {
    std::int16_t definition = 0;
    std::int16_t repetition = 0;
  };
  struct LeafBuffers {
    Buffer definition_levels;
    Buffer repetition_levels;
    Buffer values;
  };

  Node make_node(const Schema& schema, std::string name, std::int16_t repetition_level);
  static ParquetField make_field(const Node& node);

  void shred_value(const Node& node, const char*& cursor, Levels levels);
  void shred_nested_value(const Node& node, const char*& cursor, Levels levels);
  void append_levels(const Node& node, Levels levels);
  void append_leaf_value(const Node& node, const Schema& type, const char*& cursor);
  const char* copy_bytes(std::string_view bytes);

  std::vector<Schema> columns_;
  bool has_custom_text_;
  std::size_t leaf_count_ = 0;
  std::vector<Node> nodes_;

  // Valid during `write_rows`.
  LeafBuffers* leaves_ = nullptr;
  std::pmr::monotonic_buffer_resource converted_values_;
};

}  // namespace faro
