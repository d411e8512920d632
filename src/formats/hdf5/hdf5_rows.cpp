#include <faro/hdf5_rows.hpp>

#include <fmt/format.h>

#include <algorithm>

#include "formats/hdf5/attribute_column.hpp"
#include "formats/hdf5/input_files.hpp"
#include "io/input_list.hpp"
#include "util/arithmetic.hpp"

namespace faro {

class detail::Hdf5Slices::Implementation {
 public:
  Implementation(Split& split, std::vector<ColumnRequest> requests, Hdf5Values mode)
      : split_(split),
        requests_(std::move(requests)),
        mode_(mode),
        files_(split.path, hdf5::FileSet::Purpose::read),
        readers_(hdf5::open_column_readers(files_, split, requests_, mode)),
        batch_(readers_.size()) {
    if (readers_.empty()) {
      if (split.begin == 0) split.count(hdf5::missing_group_counter, 1);
      return;
    }
    for (const auto& reader : readers_)
      file_row_count_ = reader->get_row_count().value_or(file_row_count_);
    const hdf5::RowRange rows = hdf5::get_split_range(split, file_row_count_);
    next_row_ = batch_end_ = rows.begin;
    end_row_ = rows.end;
    std::size_t bytes_per_row = 1;
    for (const auto& reader : readers_) {
      reader->add_storage_to(files_, rows);
      bytes_per_row += reader->get_bytes_per_row();
    }
    max_batch_rows_ = hdf5::slice_bytes / bytes_per_row + 1;
  }

  SliceRows read_next(ColumnSlice* slices) {
    while (next_row_ < end_row_) {
      if (next_row_ == batch_end_) read_batch();
      const std::size_t offset = next_row_ - batch_begin_;
      const std::size_t row_count = count_rows_to_deliver(offset);
      const std::uint64_t first_row = next_row_;
      next_row_ += std::max<std::size_t>(row_count, 1);
      if (row_count == 0) continue;
      for (std::size_t i = 0; i < batch_.size(); ++i) slices[i] = get_subslice(i, offset);
      return {first_row, row_count};
    }
    files_.check_sources_exist();
    return {};
  }

 private:
  void read_batch() {
    std::size_t row_count = std::min(end_row_ - next_row_, max_batch_rows_);
    for (const auto& reader : readers_) row_count = reader->limit_row_count(next_row_, row_count);
    batch_begin_ = next_row_;
    batch_end_ = next_row_ + row_count;
    is_skipped_.clear();
    for (std::size_t i = 0; i < readers_.size(); ++i) {
      batch_[i] = readers_[i]->read_slice(batch_begin_, row_count);
      if (batch_[i].is_missing != nullptr) handle_missing_values(i, row_count);
    }
    if (const auto skipped_count = std::count(is_skipped_.begin(), is_skipped_.end(), 1))
      split_.count("HDF5 rows skipped for a missing value", skipped_count);
    split_.advance(multiply_divide(split_.file_size, row_count, file_row_count_));
  }

  void handle_missing_values(std::size_t column_index, std::size_t row_count) {
    const ColumnRequest& request = requests_[column_index];
    if (hdf5::can_deliver_missing_value(request, mode_)) return;
    const ColumnSlice& slice = batch_[column_index];
    is_skipped_.resize(row_count);
    for (std::size_t row = 0; row < row_count; ++row) {
      for (std::size_t i = 0; i < slice.count; ++i)
        is_skipped_[row] |= slice.is_missing[row * slice.stride + i];
    }
    if (mode_ == Hdf5Values::decoded_skip_missing) return;
    const auto missing = std::find(is_skipped_.begin(), is_skipped_.end(), 1);
    if (missing == is_skipped_.end()) return;
    const std::uint64_t row =
        batch_begin_ + static_cast<std::size_t>(missing - is_skipped_.begin());
    hdf5::throw_missing_value(request.path, split_, fmt::format("row {}", row), mode_);
  }

  /// The number of rows from `offset` in the batch up to the next skipped row.
  std::size_t count_rows_to_deliver(std::size_t offset) const {
    if (is_skipped_.empty()) return batch_end_ - next_row_;
    const auto flags = std::span(is_skipped_).subspan(offset);
    return static_cast<std::size_t>(std::find(flags.begin(), flags.end(), 1) - flags.begin());
  }

  ColumnSlice get_subslice(std::size_t column_index, std::size_t offset) const {
    ColumnSlice slice = batch_[column_index];
    if (slice.texts != nullptr) slice.texts += offset;
    if (slice.offsets != nullptr) slice.offsets += offset;
    if (slice.is_null != nullptr) slice.is_null += offset;
    if (slice.data != nullptr)
      slice.data += offset * slice.stride * requests_[column_index].type.width;
    if (slice.is_missing != nullptr) slice.is_missing += offset * slice.stride;
    return slice;
  }

  Split& split_;
  std::vector<ColumnRequest> requests_;
  Hdf5Values mode_;
  hdf5::FileSet files_;
  std::vector<std::unique_ptr<hdf5::ColumnReader>> readers_;
  std::uint64_t file_row_count_ = 1;  // If all columns are attributes, a file has one row.
  std::uint64_t next_row_ = 0;
  std::uint64_t end_row_ = 0;
  std::size_t max_batch_rows_ = 0;

  // A batch is the rows of one read from the file. Skipped rows divide it into slices.
  std::vector<ColumnSlice> batch_;
  std::uint64_t batch_begin_ = 0;
  std::uint64_t batch_end_ = 0;
  std::vector<std::uint8_t> is_skipped_;  // One flag per row, or empty.
};

detail::Hdf5Slices::Hdf5Slices(Split& split, std::vector<ColumnRequest> requests, Hdf5Values mode)
    : implementation_(std::make_unique<Implementation>(split, std::move(requests), mode)) {}

detail::Hdf5Slices::~Hdf5Slices() = default;

detail::SliceRows detail::Hdf5Slices::read_next(ColumnSlice* slices) {
  return implementation_->read_next(slices);
}

void detail::inspect_hdf5_files(InputFiles& inputs, const std::vector<ColumnRequest>& requests,
                                Hdf5Values mode) {
  hdf5::inspect_files(inputs, requests.front().path, [&](hdf5::FileSet& files, const Split& split) {
    return hdf5::inspect_columns(files, split, requests, mode);
  });
}

std::string detail::read_hdf5_attribute_bytes(const Files& files, const ColumnRequest& request) {
  const std::vector<InputItem> inputs = list_inputs(files.paths);
  if (inputs.empty()) throw Error("there is no input file to read " + request.path + " from");
  hdf5::FileSet file_set(inputs.front().path, hdf5::FileSet::Purpose::inspect);
  return hdf5::read_attribute_bytes(file_set, request);
}

Schema detail::get_hdf5_column_schema(const Files& files, const std::string& path,
                                      Hdf5Values mode) {
  for (const InputItem& input : list_inputs(files.paths)) {
    hdf5::FileSet file_set(input.path, hdf5::FileSet::Purpose::inspect);
    if (const auto type = hdf5::find_value_type(file_set, path, mode)) return *type;
  }
  hdf5::throw_dataset_not_found(path);
}

std::string hdf5_column_type(const Files& files, const std::string& path, Hdf5Values values) {
  return describe_type(detail::get_hdf5_column_schema(files, path, values));
}

}  // namespace faro
