#include "formats/parquet/column_assembler.hpp"

#include <faro/detail/util/errors.hpp>

#include "formats/parquet/leaf_values.hpp"
#include "types/dictionary_column.hpp"

namespace faro {
namespace {

[[noreturn]] void throw_invalid_levels() {
  throw Error("its values do not match the row count and levels in the file");
}

}  // namespace

ColumnAssembler::ColumnAssembler(ParquetLeaf leaf, std::unique_ptr<ParquetChunkReader> chunk)
    : leaf_(std::move(leaf)), chunk_(std::move(chunk)), builder_(leaf_.column.type) {}

void ColumnAssembler::use_dictionary() {
  if (!leaf_.column.type.is_string()) return;
  const std::span<const ByteArray> values = chunk_->use_dictionary(max_dictionary_size - 1);
  if (values.empty()) return;
  append_leaf_values(leaf_, reinterpret_cast<const char*>(values.data()), values.size(),
                     dictionary_.emplace(leaf_.column.type));
  dictionary_->append_null();
  dictionary_->check_offsets();
  leaf_.physical_type = PhysicalType::int32;
  builder_ = ColumnBuilder(leaf_.value_type = {TypeId::uint32});
}

Column ColumnAssembler::make_dictionary_column() {
  const Column indices = builder_.get_column();
  const auto null_index = static_cast<std::uint32_t>(dictionary_->size() - 1);
  dictionary_indices_.resize(indices.size);
  std::uint8_t* narrow_index = dictionary_indices_.data();
  std::uint32_t invalid_count = 0;
  for (const std::uint32_t index : indices.get_values<std::uint32_t>()) {
    invalid_count += index >= null_index ? 1 : 0;
    *narrow_index++ = static_cast<std::uint8_t>(index);
  }
  if (invalid_count > 0) throw Error("a value's index exceeds the size of its dictionary");
  for (std::size_t row = 0; indices.validity != nullptr && row < indices.size; ++row) {
    if (indices.is_null(row)) dictionary_indices_[row] = static_cast<std::uint8_t>(null_index);
  }
  return {.size = indices.size,
          .values = reinterpret_cast<const char*>(dictionary_indices_.data()),
          .children = {dictionary_->get_column()}};
}

bool ColumnAssembler::read_levels(std::size_t max_count) {
  if (definition_levels_.size() < max_count) {
    definition_levels_.resize(max_count);
    repetition_levels_.resize(max_count);
    values_.reserve_tail(max_count * get_value_size(leaf_.physical_type));
  }
  counts_ = chunk_->read(max_count,
                         {definition_levels_.data(), repetition_levels_.data(), values_.data()});
  level_index_ = value_index_ = 0;
  return counts_.level_count > 0;
}

void ColumnAssembler::append_values(std::size_t count, ColumnBuilder& builder) {
  if (count > counts_.value_count - value_index_) throw_invalid_levels();
  append_leaf_values(leaf_, values_.data() + value_index_ * get_value_size(leaf_.physical_type),
                     count, builder);
  value_index_ += count;
}

Column ColumnAssembler::read_rows(std::size_t row_count) {
  builder_.truncate(0);
  if (leaf_.list_levels.empty()) {
    while (builder_.size() < row_count && read_levels(row_count - builder_.size()))
      append_flat_rows();
  } else {
    append_list_rows(row_count);
  }
  if (builder_.size() != row_count) throw_invalid_levels();
  // A Column has 32-bit offsets.
  if (get_byte_count() > detail::max_record_bytes)
    detail::throw_record_too_large(detail::max_record_bytes);
  return dictionary_ ? make_dictionary_column() : builder_.get_column();
}

void ColumnAssembler::append_flat_rows() {
  if (counts_.value_count == counts_.level_count)
    return append_values(counts_.value_count, builder_);
  std::size_t run_length = 0;
  for (const int level : std::span(definition_levels_).first(counts_.level_count)) {
    if (level == leaf_.max_definition_level) {
      ++run_length;
    } else {
      if (run_length > 0) append_values(std::exchange(run_length, 0), builder_);
      builder_.append_null();
    }
  }
  append_values(run_length, builder_);
}

// A row ends only where the next one starts, so levels may remain buffered between calls.
void ColumnAssembler::append_list_rows(std::size_t row_count) {
  while (level_index_ < counts_.level_count || read_levels(RecordBatch::preferred_row_count)) {
    end_lists(static_cast<std::size_t>(repetition_levels_[level_index_]));
    if (builder_.size() == row_count) return;
    append_list_level(definition_levels_[level_index_++]);
  }
  end_lists(0);
}

void ColumnAssembler::append_list_level(int definition_level) {
  for (; open_list_count_ < leaf_.list_levels.size(); ++open_list_count_) {
    const int element_level = leaf_.list_levels[open_list_count_];
    if (definition_level >= element_level) continue;
    ColumnBuilder& list = get_builder(open_list_count_);
    return definition_level == element_level - 1 ? list.end_list() : list.append_null();
  }
  ColumnBuilder& elements = get_builder(open_list_count_);
  definition_level == leaf_.max_definition_level ? append_values(1, elements)
                                                 : elements.append_null();
}

void ColumnAssembler::end_lists(std::size_t depth) {
  if (depth > open_list_count_) throw_invalid_levels();
  while (open_list_count_ > depth) get_builder(--open_list_count_).end_list();
}

ColumnBuilder& ColumnAssembler::get_builder(std::size_t depth) {
  ColumnBuilder* builder = &builder_;
  for (; depth > 0; --depth) builder = &builder->get_elements();
  return *builder;
}

}  // namespace faro
