#pragma once

#include <deque>
#include <unordered_map>

#include "formats/jsonl/line_pattern.hpp"
#include "io/table_format.hpp"

namespace faro {

/// Appends the members of parsed objects to the columns of a scan.
///
/// The column `a.b` is the member `b` of the member `a`, or a member whose key is `a.b`.
class ObjectReader {
 public:
  /// `scan` and `batch` must outlive the reader.
  ObjectReader(const TableScan& scan, BatchBuilder& batch);

  /// Appends one value to each column, or throws BadRecord and leaves a partial row.
  void append_row(std::span<const JsonToken> tokens);
  /// Returns the pattern of the line whose tokens `append_row` has just accepted.
  LinePattern make_pattern(std::string_view line) const;

 private:
  /// A column's name, or a prefix of it that ends before a dot.
  struct Path {
    std::string_view name;
    std::vector<std::size_t> column_indices{};  ///< In the scan.
    bool is_in_schema = false;
    bool has_scanned_descendants = false;
    std::unordered_map<std::string_view, Path*> children{};
  };

  Path& add_path(std::string_view name, bool is_scanned);
  static const Path* find_path(const Path& parent, std::string_view key);

  void append_members(const JsonToken& object, const Path& parent, bool requires_known_keys);
  void append_member(const JsonToken& member, std::size_t column_index);
  LinePattern::Slot& get_slot(const JsonToken& token);

  const TableScan& scan_;
  BatchBuilder& batch_;
  std::vector<JsonColumn> columns_;
  std::deque<Path> paths_;  // The first is the root.

  // For the last row.
  std::span<const JsonToken> tokens_;
  std::vector<LinePattern::Slot> slots_;
  std::vector<ColumnBuilder*> missing_columns_;
  bool has_pattern_ = false;
};

}  // namespace faro
