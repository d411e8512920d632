#pragma once

#include "formats/csv/field_scanner.hpp"

namespace faro {

/// Rewrites the rows of a file whose columns are in another order than those of the input.
class FieldReorderer {
 public:
  /// `column_order` must outlive this object.
  explicit FieldReorderer(std::span<const std::size_t> column_order) : column_order_(column_order) {
    for (const std::size_t index : column_order) {
      if (index >= is_named_.size()) is_named_.resize(index + 1);
      is_named_[index] = true;
    }
  }

  /// The number of fields that a row needs.
  std::size_t get_min_field_count() const { return is_named_.size(); }

  /// Makes `row` refer to a reordered copy, which remains valid until the next call. Filled fields
  /// that have no column come last, for the mapper to reject.
  void reorder_fields(CsvRow& row) {
    text_.clear();
    ends_.clear();
    const auto append_field = [&](std::size_t index) {
      text_.append(row.get_raw_field(index));
      ends_.push_back(static_cast<std::uint32_t>(text_.size()));
      text_.push_back(row.separator());
    };
    for (const std::size_t index : column_order_) append_field(index);
    for (std::size_t index = 0; index < row.size(); ++index) {
      if ((index >= is_named_.size() || !is_named_[index]) && !row[index].empty())
        append_field(index);
    }
    row.assign(text_.data(), 0, ends_);
  }

 private:
  std::span<const std::size_t> column_order_;
  std::vector<bool> is_named_;  // By the file's column index.
  Buffer text_;
  std::vector<std::uint32_t> ends_;
};

}  // namespace faro
