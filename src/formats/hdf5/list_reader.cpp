#include "formats/hdf5/list_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/hdf5/dataset_reader.hpp"

namespace faro::hdf5 {
namespace {

class ListReader final : public ColumnReader {
 public:
  ListReader(std::unique_ptr<ColumnReader> offsets, std::unique_ptr<ColumnReader> elements,
             bool is_text, std::string description, std::size_t record_limit)
      : offset_reader_(std::move(offsets)),
        element_reader_(std::move(elements)),
        is_text_(is_text),
        description_(std::move(description)),
        record_limit_(record_limit),
        offset_count_(offset_reader_->get_row_count().value_or(0)),
        element_count_(element_reader_->get_row_count().value_or(0)),
        element_size_(std::max<std::size_t>(element_reader_->get_bytes_per_row(), 1)) {
    if (offset_count_ == 0) throw Error(description_ + " has no offsets");
  }

  std::optional<std::uint64_t> get_row_count() const override { return offset_count_ - 1; }

  void add_storage_to(FileSet& files, RowRange /*rows*/) const override {
    offset_reader_->add_storage_to(files, {});
    element_reader_->add_storage_to(files, {});
  }

  std::size_t get_bytes_per_row() const override {
    return sizeof(std::uint64_t) + sizeof(std::string_view) +
           element_count_ * element_size_ / offset_count_;
  }

  std::size_t limit_row_count(std::uint64_t first_row, std::size_t row_count) override {
    read_offsets(first_row, row_count);
    const std::size_t max_count = std::min(max_slice_bytes, record_limit_) / element_size_;
    for (; row_count > 1; row_count /= 2) {
      const std::size_t count = offsets_[row_count];
      if (count <= max_count && element_reader_->limit_row_count(first_element_, count) == count)
        break;
    }
    return row_count;
  }

  detail::ColumnSlice read_slice(std::uint64_t first_row, std::size_t row_count) override {
    read_offsets(first_row, row_count);
    if (offsets_[row_count] > record_limit_ / element_size_)
      detail::throw_record_too_large(record_limit_);
    elements_ = element_reader_->read_slice(first_element_, offsets_[row_count]);
    if (!is_text_) return {.offsets = offsets_.data(), .elements = &elements_};
    texts_.clear();
    for (std::size_t row = 0; row < row_count; ++row)
      texts_.emplace_back(elements_.data + offsets_[row], offsets_[row + 1] - offsets_[row]);
    return {.texts = texts_.data()};
  }

 private:
  void read_offsets(std::uint64_t first_row, std::size_t row_count) {
    if (first_row == first_row_ && row_count < offsets_.size()) return;
    const auto* stored = reinterpret_cast<const std::uint64_t*>(
        offset_reader_->read_slice(first_row, row_count + 1).data);
    offsets_.assign(stored, stored + row_count + 1);
    if (!std::is_sorted(offsets_.begin(), offsets_.end()) || offsets_.back() > element_count_)
      throw Error(description_ + " has offsets that are unordered or exceed its data");
    first_row_ = first_row;
    first_element_ = offsets_.front();
    for (std::uint64_t& offset : offsets_) offset -= first_element_;
  }

  std::unique_ptr<ColumnReader> offset_reader_;
  std::unique_ptr<ColumnReader> element_reader_;
  bool is_text_;
  std::string description_;
  std::size_t record_limit_;
  std::uint64_t offset_count_;
  std::uint64_t element_count_;
  std::size_t element_size_;

  std::uint64_t first_row_ = 0;
  std::uint64_t first_element_ = 0;
  std::vector<std::uint64_t> offsets_;  // From `first_row_`, relative to `first_element_`.
  detail::ColumnSlice elements_;
  std::vector<std::string_view> texts_;
};

SourceColumn open_member(FileSet& files, const ColumnLocation& group, const char* name) {
  return open_source_column(files, {group.description, group.object_path + '/' + name});
}

}  // namespace

bool is_list_group(FileSet& files, const std::string& group_path) {
  const std::string action = fmt::format("read {} in {}", group_path, files.get_path());
  return path_exists(files.get_file(), group_path + "/offsets", action) &&
         path_exists(files.get_file(), group_path + "/data", action);
}

bool holds_text(FileSet& files, const ColumnLocation& group) {
  constexpr std::ptrdiff_t max_depth = 100;  // A link can make a group its own `data`.
  if (!is_list_group(files, group.object_path) ||
      std::count(group.object_path.begin(), group.object_path.end(), '/') > max_depth)
    throw Error(group.description + " is a group, not a dataset");
  if (!is_dataset(files.get_file(), group.object_path + "/data", "read " + group.description))
    return false;
  const SourceColumn data = open_member(files, group, "data");
  return H5Tget_class(data.element_type) == H5T_INTEGER && H5Tget_size(data.element_type) == 1 &&
         data.elements_per_row == 1;
}

std::unique_ptr<ColumnReader> open_list_reader(FileSet& files, const ColumnLocation& group,
                                               const detail::ColumnRequest& request,
                                               ReadSettings settings) {
  const bool has_bytes = holds_text(files, group);
  const bool is_text = request.type.kind == Kind::text;
  const bool is_array = request.type.kind == Kind::array;
  if (is_text ? !has_bytes : !is_array && (!request.is_whole_row || settings.is_list_element)) {
    throw Error(fmt::format("{} holds {}, but the job reads {}", group.description,
                            has_bytes ? "text" : "arrays, whose elements are the column `data`",
                            describe_type(request.type)));
  }
  const ReadSettings raw_settings{Hdf5Values::raw, settings.record_limit};
  std::unique_ptr<ColumnReader> elements;
  if (is_text) {
    SourceColumn data = open_member(files, group, "data");
    const Schema byte_type{data.get_stored_type().kind, 1};
    elements = open_dataset_reader(std::move(data), {"", byte_type}, raw_settings);
  } else {
    const Schema& element_type = is_array ? request.type.children.at(0) : request.type;
    settings.is_list_element = true;
    elements = open_column_reader(files,
                                  {group.object_path + "/data", element_type,
                                   element_type.width != 0, request.accepts_missing_flags},
                                  settings);
  }
  return std::make_unique<ListReader>(
      open_dataset_reader(open_member(files, group, "offsets"), {"", {Kind::unsigned_integer, 8}},
                          raw_settings),
      std::move(elements), is_text, group.description, settings.record_limit);
}

}  // namespace faro::hdf5
