#include "formats/hdf5/column_reader.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/hdf5/attribute.hpp"
#include "formats/hdf5/attribute_column.hpp"
#include "formats/hdf5/dataset_reader.hpp"
#include "formats/hdf5/layout.hpp"
#include "formats/hdf5/list_reader.hpp"

namespace faro::hdf5 {
namespace {

/// Adds the null masks of a Faro result to the flags of missing values.
class MaskedReader final : public ColumnReader {
 public:
  /// Either mask may be null.
  MaskedReader(std::unique_ptr<ColumnReader> values, std::unique_ptr<ColumnReader> row_mask,
               std::unique_ptr<ColumnReader> element_mask, std::string description)
      : values_(std::move(values)),
        row_mask_(std::move(row_mask)),
        element_mask_(std::move(element_mask)),
        description_(std::move(description)) {
    for (const ColumnReader* mask : {row_mask_.get(), element_mask_.get()}) {
      if (mask != nullptr && mask->get_row_count() != get_row_count()) throw_shape_mismatch();
    }
  }

  std::optional<std::uint64_t> get_row_count() const override { return values_->get_row_count(); }
  void add_storage_to(FileSet& files, RowRange rows) const override {
    for (const ColumnReader* reader : {values_.get(), row_mask_.get(), element_mask_.get()}) {
      if (reader != nullptr) reader->add_storage_to(files, rows);
    }
  }
  std::size_t get_bytes_per_row() const override { return values_->get_bytes_per_row() + 1; }
  std::size_t limit_row_count(std::uint64_t first_row, std::size_t row_count) override {
    return values_->limit_row_count(first_row, row_count);
  }

  detail::ColumnSlice read_slice(std::uint64_t first_row, std::size_t row_count) override {
    detail::ColumnSlice slice = values_->read_slice(first_row, row_count);
    if (row_mask_) slice.is_null = row_mask_->read_slice(first_row, row_count).data;
    detail::ColumnSlice null_elements;
    if (element_mask_) null_elements = element_mask_->read_slice(first_row, row_count);
    if (element_mask_ && null_elements.count != slice.count) throw_shape_mismatch();
    is_missing_.resize(row_count * slice.stride);
    for (std::size_t row = 0; row < row_count; ++row) {
      for (std::size_t i = 0; i < slice.count; ++i) {
        const std::size_t index = row * slice.stride + i;
        is_missing_[index] =
            (slice.is_missing != nullptr && slice.is_missing[index] != 0) ||
            (row_mask_ && slice.is_null[row] != 0) ||
            (element_mask_ && null_elements.data[row * null_elements.stride + i] != 0);
      }
    }
    slice.is_missing = is_missing_.data();
    return slice;
  }

 private:
  [[noreturn]] void throw_shape_mismatch() const {
    throw Error(description_ + " has a null mask of a different shape");
  }

  std::unique_ptr<ColumnReader> values_;
  std::unique_ptr<ColumnReader> row_mask_;
  std::unique_ptr<ColumnReader> element_mask_;
  std::string description_;
  std::vector<std::uint8_t> is_missing_;
};

/// Returns null unless the column's `attribute_name` names a mask.
std::unique_ptr<ColumnReader> open_mask(FileSet& files, const ColumnLocation& column,
                                        const char* attribute_name, ReadSettings settings) {
  const std::string action = "read " + column.description;
  const Attribute attribute(files.open_object(files.get_file(), column.object_path, action),
                            attribute_name, action);
  if (!attribute.exists()) return nullptr;
  const bool has_elements = attribute_name == std::string_view(element_null_mask_attribute);
  const detail::ColumnRequest request{
      fmt::format("{}/{}/{}", column.object_path.substr(0, column.object_path.rfind('/')),
                  attribute.read_string(),
                  has_elements ? fmt::format("{}", fmt::join(column.components, "/")) : ""),
      {Kind::signed_integer, 1},
      has_elements};
  const std::optional<ColumnLocation> mask = locate_column(files, request.path);
  if (!mask || mask->is_group) throw Error(column.description + " lacks its null mask");
  return open_dataset_reader(open_source_column(files, *mask), request, settings);
}

}  // namespace

std::unique_ptr<ColumnReader> open_column_reader(FileSet& files,
                                                 const detail::ColumnRequest& request,
                                                 ReadSettings settings) {
  if (is_attribute_path(files, request.path)) return open_attribute_reader(files, request);
  const std::optional<ColumnLocation> column = locate_column(files, request.path);
  if (!column) return nullptr;
  std::unique_ptr<ColumnReader> values =
      column->is_group ? open_list_reader(files, *column, request, settings)
                       : open_dataset_reader(open_source_column(files, *column), request, settings);
  if (settings.mode == Hdf5Values::raw && !request.accepts_missing_flags) return values;

  auto row_mask = open_mask(files, *column, null_mask_attribute, settings);
  auto element_mask = open_mask(files, *column, element_null_mask_attribute, settings);
  if (!row_mask && !element_mask) return values;
  if (settings.is_list_element && !request.accepts_missing_flags)
    throw Error(column->description + " has nulls; read the arrays with faro::Hdf5Values::raw");
  return std::make_unique<MaskedReader>(std::move(values), std::move(row_mask),
                                        std::move(element_mask), column->description);
}

std::optional<Schema> find_value_type(FileSet& files, const std::string& path, Hdf5Values mode) {
  if (is_attribute_path(files, path)) return get_attribute_type(files, path);
  const std::optional<ColumnLocation> column = locate_column(files, path);
  if (!column) return std::nullopt;
  if (!column->is_group)
    return CfEncoding(open_source_column(files, *column), mode).get_decoded_type();
  if (holds_text(files, *column)) return Schema{Kind::text};
  return find_value_type(files, column->object_path + "/data", mode);
}

}  // namespace faro::hdf5
