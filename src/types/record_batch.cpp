#include <faro/error.hpp>
#include <faro/record_batch.hpp>

#include <limits>

#include "types/column_types.hpp"

namespace faro {
namespace {

bool has_offsets(const ColumnType& type) { return type.is_string() || type.id == TypeId::list; }

}  // namespace

ColumnBuilder::ColumnBuilder(ColumnType type) : type_(std::move(type)), width_(type_.get_width()) {
  values_.reserve_tail(1);  // Arrow's buffers are never null.
  if (has_offsets(type_)) offsets_.append_raw(std::int32_t{0});
  for (const ColumnType& child : type_.children) children_.emplace_back(child);
}

std::size_t ColumnBuilder::get_byte_count() const {
  return values_.size() + offsets_.size() + (children_.empty() ? 0 : children_[0].get_byte_count());
}

void ColumnBuilder::end_list() {
  if (type_.id == TypeId::list)
    offsets_.append_raw(static_cast<std::int32_t>(get_elements().size()));
  ++size_;
}

void ColumnBuilder::append_null() {
  if (type_.is_string()) {
    append_string({});
  } else if (type_.is_list()) {
    for (std::size_t i = 0; i < type_.list_size; ++i) get_elements().append_null();
    end_list();
  } else {
    std::memset(extend_values(1), 0, sizeof(Int128));  // The buffer is padded.
  }
  set_null(size_ - 1);
}

void ColumnBuilder::set_null(std::size_t row) {
  if (row / 8 >= validity_.size()) validity_.resize(row / 8 + 32, 0xFF);
  validity_[row / 8] &= static_cast<std::uint8_t>(~(1U << row % 8));
}

void ColumnBuilder::set_last_nulls(std::span<const bool> is_null) {
  constexpr std::size_t flags_per_word = 56;  // They fit at any bit offset of a byte.
  if (size_ / 8 + sizeof(std::uint64_t) > validity_.size()) validity_.resize(size_ / 8 + 32, 0xFF);
  for (std::size_t first = 0; first < is_null.size(); first += flags_per_word) {
    std::uint64_t null_bits = 0;
    for (std::size_t i = std::min(first + flags_per_word, is_null.size()); i-- > first;)
      null_bits = 2 * null_bits + std::uint64_t{is_null[i]};
    const std::size_t row = size_ - is_null.size() + first;
    std::uint8_t* const word = &validity_[row / 8];
    detail::store(word, detail::load<std::uint64_t>(word) & ~(null_bits << row % 8));
  }
}

void ColumnBuilder::append_from(const Column& column, std::size_t row) {
  if (type_.id == TypeId::null || column.is_null(row)) return append_null();
  if (type_.is_string()) return append_string(column.get_string(row));
  if (!type_.is_list()) {
    detail::copy_to_padded(extend_values(1), {column.values + row * width_, width_});
    return;
  }
  for (auto [i, end] = get_element_range(column, type_, row); i < end; ++i)
    get_elements().append_from(column.children[0], i);
  end_list();
}

void ColumnBuilder::append_selected(const Column& column, std::size_t count, auto get_row) {
  const std::size_t first_row = size_;
  if (type_.is_string()) {
    append_strings(count, [&](std::size_t i, std::string_view& value) {
      value = column.get_string(get_row(i));
      return true;
    });
  } else if (width_ == sizeof(std::uint64_t)) {
    append_values<std::uint64_t>(count, [&](std::size_t i, std::uint64_t& value) {
      value = column.get_value<std::uint64_t>(get_row(i));
      return true;
    });
  } else {
    for (std::size_t i = 0; i < count; ++i) append_from(column, get_row(i));
    return;
  }
  for (std::size_t i = 0; column.validity != nullptr && i < count; ++i) {
    if (column.is_null(get_row(i))) set_null(first_row + i);
  }
}

void ColumnBuilder::append_rows(const Column& column, std::span<const std::uint32_t> rows) {
  append_selected(column, rows.size(), [rows](std::size_t i) { return rows[i]; });
}

void ColumnBuilder::append_column(const Column& column) {
  if (width_ > 0 && column.validity == nullptr) {
    std::copy_n(column.values, column.size * width_, extend_values(column.size));
    return;
  }
  append_selected(column, column.size, std::identity());
  check_offsets();
}

void ColumnBuilder::check_offsets() const {
  const std::size_t end = children_.empty() ? values_.size() : children_[0].size();
  if (has_offsets(type_) && end > std::numeric_limits<std::int32_t>::max())
    throw Error("a column of one batch has more than 2 GiB of text, or 2^31 list elements");
  if (!children_.empty()) children_[0].check_offsets();
}

void ColumnBuilder::truncate(std::size_t row_count) {
  if (row_count == 0) validity_.clear();
  for (std::size_t row = row_count; row < size_ && row / 8 < validity_.size(); ++row)
    validity_[row / 8] |= static_cast<std::uint8_t>(1U << row % 8);
  size_ = row_count;
  std::size_t end = row_count * (type_.is_list() ? type_.list_size : width_);
  if (has_offsets(type_)) {
    offsets_.truncate((row_count + 1) * sizeof(std::int32_t));
    end = detail::load<std::uint32_t>(offsets_.data() + row_count * sizeof(std::int32_t));
  }
  type_.is_list() ? get_elements().truncate(end) : values_.truncate(end);
}

Column ColumnBuilder::get_column() const {
  Column column{.size = size_,
                .offsets = reinterpret_cast<const std::int32_t*>(offsets_.data()),
                .values = values_.data()};
  if (!validity_.empty()) {
    if (validity_.size() <= size_ / 8) validity_.resize(size_ / 8 + 1, 0xFF);
    column.validity = validity_.data();
  }
  for (const ColumnBuilder& child : children_) column.children.push_back(child.get_column());
  return column;
}

BatchBuilder::BatchBuilder(const TableSchema& schema) {
  for (const ColumnSchema& column : schema) columns_.emplace_back(column.type);
}

void BatchBuilder::discard_partial_row() {
  for (ColumnBuilder& column : columns_) column.truncate(row_count_);
}

void BatchBuilder::append_batch(const RecordBatch& batch) {
  for (std::size_t i = 0; i < columns_.size(); ++i) columns_[i].append_column(batch.columns[i]);
  end_rows(batch.row_count);
}

std::size_t BatchBuilder::get_byte_count() const {
  std::size_t byte_count = 0;
  for (const ColumnBuilder& column : columns_) byte_count += column.get_byte_count();
  return byte_count;
}

bool BatchBuilder::is_full() const {
  return row_count_ >= RecordBatch::preferred_row_count ||
         get_byte_count() >= RecordBatch::preferred_bytes;
}

void BatchBuilder::flush(const BatchConsumer& consume) {
  if (row_count_ == 0) return;
  batch_.row_count = std::exchange(row_count_, 0);
  batch_.columns.clear();
  for (const ColumnBuilder& column : columns_) batch_.columns.push_back(column.get_column());
  consume(batch_);
  discard_partial_row();
}

std::vector<ColumnBuilder> BatchBuilder::release_columns() {
  std::vector<ColumnBuilder> released = std::exchange(columns_, {});
  for (const ColumnBuilder& column : released) columns_.emplace_back(column.get_type());
  row_count_ = 0;
  return released;
}

}  // namespace faro
