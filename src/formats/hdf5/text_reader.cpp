#include <algorithm>

#include "formats/hdf5/dataset_reader.hpp"
#include "formats/hdf5/string_arena.hpp"
#include "util/check.hpp"

namespace faro::hdf5 {
namespace {

class TextReader : public DatasetReader {
 public:
  TextReader(SourceColumn source, CfEncoding encoding, std::size_t record_limit)
      : DatasetReader(std::move(source), std::move(encoding)),
        record_limit_(record_limit),
        element_width_(H5Tget_size(source_.element_type)),
        row_width_(element_width_ * source_.elements_per_row) {
    set_memory_type(source_.element_type);
  }

  std::size_t get_bytes_per_row() const override {
    constexpr std::size_t typical_text_bytes = 64;
    return row_width_ + typical_text_bytes;
  }

  detail::ColumnSlice read_slice(std::uint64_t first_row, std::size_t row_count) final {
    texts_.clear();
    read_texts(first_row, row_count);
    if (!encoding_.has_missing_values()) return {.texts = texts_.data()};
    is_missing_.resize(row_count);
    encoding_.decode_texts(texts_.data(), is_missing_);
    return {.texts = texts_.data(), .is_missing = is_missing_.data()};
  }

 protected:
  /// Appends one view per row to `texts_`.
  virtual void read_texts(std::uint64_t first_row, std::size_t row_count) = 0;

  void read_rows(std::uint64_t first_row, std::size_t row_count) {
    read_elements(source_.select_rows(first_row, row_count),
                  bytes_.reserve_tail(row_count * row_width_));
  }

  const char* get_element(std::size_t row) const {
    return bytes_.data() + row * row_width_ + source_.element_index.value_or(0) * element_width_;
  }

  std::size_t record_limit_;
  std::size_t element_width_;
  std::size_t row_width_;
  Buffer bytes_;
  std::vector<std::string_view> texts_;
};

/// Reads fixed-width strings and character arrays.
class FixedTextReader final : public TextReader {
  using TextReader::TextReader;

  void read_texts(std::uint64_t first_row, std::size_t row_count) override {
    read_rows(first_row, row_count);
    const bool is_array = source_.character_count != 0;
    const std::size_t width = is_array ? source_.character_count : element_width_;
    const H5T_str_t padding = H5Tget_strpad(source_.element_type);
    const H5T_str_t row_padding =
        is_array && padding == H5T_STR_NULLPAD ? H5T_STR_NULLTERM : padding;
    for (std::size_t row = 0; row < row_count; ++row)
      texts_.push_back(trim_padding({get_element(row), width}, row_padding));
  }
};

class VariableTextReader final : public TextReader {
  using TextReader::TextReader;

  /// The strings' sizes are unknown in advance, so this reads them, and retries with fewer rows.
  std::size_t limit_row_count(std::uint64_t first_row, std::size_t row_count) override {
    row_count = std::min(row_count, 2 * loaded_row_count_);
    for (std::size_t capacity = max_slice_bytes;;) {
      arena_.reset(transfer_properties_, capacity);
      try {
        read_rows(first_row, row_count);
      } catch (const Error&) {
        if (!arena_.has_overflowed()) throw;
      }
      if (!arena_.has_overflowed()) return loaded_row_count_ = row_count;
      if (row_count == 1 && capacity > record_limit_) detail::throw_record_too_large(record_limit_);
      if (row_count == 1) capacity = std::min(8 * capacity, record_limit_ + 1);
      row_count = (row_count + 3) / 4;
    }
  }

  void read_texts(std::uint64_t /*first_row*/, std::size_t row_count) override {
    FARO_CHECK(row_count <= loaded_row_count_);
    for (std::size_t row = 0; row < row_count; ++row) {
      const auto* text = load<const char*>(get_element(row));
      texts_.emplace_back(text == nullptr ? "" : text);
    }
  }

  StringArena arena_;
  std::size_t loaded_row_count_ = 64;
};

}  // namespace

std::unique_ptr<ColumnReader> open_text_reader(SourceColumn source, CfEncoding encoding,
                                               ReadSettings settings) {
  if (H5Tis_variable_str(source.element_type) <= 0) {
    return std::make_unique<FixedTextReader>(std::move(source), std::move(encoding),
                                             settings.record_limit);
  }
  if (settings.is_list_element)
    throw Error(source.description + " holds strings of a variable length, which an array cannot");
  return std::make_unique<VariableTextReader>(std::move(source), std::move(encoding),
                                              settings.record_limit);
}

}  // namespace faro::hdf5
