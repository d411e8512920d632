#pragma once

#include "formats/hdf5/source_column.hpp"

namespace faro::hdf5 {

inline constexpr std::size_t slice_bytes = 256 << 10;
/// Rows of variable size may exceed their estimate up to this total.
inline constexpr std::size_t max_slice_bytes = 2 * slice_bytes;

/// Reads slices of one column, and converts them to the requested type.
class ColumnReader {
 public:
  ColumnReader() = default;
  ColumnReader(const ColumnReader&) = delete;
  virtual ~ColumnReader() = default;

  /// Returns nothing for an attribute, which has the same value in any number of rows.
  virtual std::optional<std::uint64_t> get_row_count() const = 0;
  /// Calls `files.add_storage` for the datasets that hold these rows.
  virtual void add_storage_to(FileSet& files, RowRange rows) const = 0;
  /// An estimate of the memory that a row needs.
  virtual std::size_t get_bytes_per_row() const = 0;

  /// Returns how many of these rows fit in a slice, since they may be far longer than estimated.
  virtual std::size_t limit_row_count(std::uint64_t /*first_row*/, std::size_t row_count) {
    return row_count;
  }

  /// Must follow `limit_row_count`. The slice remains valid until the next call of either.
  virtual detail::ColumnSlice read_slice(std::uint64_t first_row, std::size_t row_count) = 0;
};

struct ReadSettings {
  Hdf5Values mode;
  std::size_t record_limit;
  bool is_list_element = false;  ///< If true, `read_slice` may exceed `limit_row_count`.
};

/// Returns null if the file lacks the group that would contain the column.
std::unique_ptr<ColumnReader> open_column_reader(FileSet& files,
                                                 const detail::ColumnRequest& request,
                                                 ReadSettings settings);

/// The type of a column's values, or of the elements of its rows: Text, float, double or a 64-bit
/// integer. Returns nothing if the file lacks the column's group.
std::optional<Schema> find_value_type(FileSet& files, const std::string& path, Hdf5Values mode);

}  // namespace faro::hdf5
