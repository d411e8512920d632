#include "formats/hdf5/table_sink.hpp"

#include <faro/table_schema.hpp>

#include "util/check.hpp"
#include "util/padded_copy.hpp"

namespace faro::hdf5 {

TableSink::TableSink(BlockStore& store, const RecordType& type, std::string table, std::string file)
    : OutputSink(Encoding::rows),
      store_(store),
      layout_(type),
      ends_in_text_(type.value.kind == Kind::text && type.text_form != TextForm::custom),
      part_{std::move(table), std::move(file), to_json(type)},
      pending_(layout_.leaves.size()) {
  part_.columns.resize(layout_.leaves.size());
}

inline void TableSink::add_offset(std::size_t leaf_index, std::uint64_t element_count) {
  TablePart::Column& offsets = part_.columns[leaf_index];
  offsets.total += element_count;
  offsets.longest = std::max(offsets.longest, element_count);
  pending_[leaf_index].append_raw(offsets.total);
  last_count_ = element_count;
}

void TableSink::add_placeholder(const Column& column) {
  if (column.length != 0) {
    for (std::size_t i = 0; i < column.length; ++i) add_placeholder(column.children.front());
  } else if (column.is_masked) {
    pending_[column.leaf].append_raw(false);
    add_placeholder(column.children.front());
  } else if (column.width == 0) {
    add_offset(column.leaf, 0);
  } else if (column.kind != Kind::floating_point) {
    std::fill_n(pending_[column.leaf].extend(column.width), column.width, '\0');
  } else if (column.width == sizeof(float)) {
    pending_[column.leaf].append_raw(std::numeric_limits<float>::quiet_NaN());
  } else {
    pending_[column.leaf].append_raw(std::numeric_limits<double>::quiet_NaN());
  }
}

void TableSink::split_value(const Column& column, const char*& row) {
  const auto copy_to_leaf = [&](std::size_t leaf_index, std::size_t size) {
    append_padded(pending_[leaf_index], {row, size});
    row += size;
  };
  if (column.width != 0) {
    copy_to_leaf(column.leaf, column.width);
  } else if (column.kind == Kind::record || column.kind == Kind::null) {
    for (const Column& field : column.children) split_value(field, row);
  } else if (column.kind == Kind::variant) {
    const auto index = static_cast<std::uint8_t>(*row);
    copy_to_leaf(column.leaf, 1);
    split_value(column.children[index], row);
  } else if (column.is_masked) {
    const bool is_null = *row++ == 0;
    pending_[column.leaf].append_raw(is_null);
    if (!is_null) return split_value(column.children.front(), row);
    ++part_.columns[column.leaf].total;
    add_placeholder(column.children.front());
  } else {
    const std::uint64_t element_count = read_varint(row);  // An optional's flag is a count too.
    FARO_CHECK(column.length == 0 || column.length == element_count);
    if (column.length == 0) add_offset(column.leaf, element_count);
    const Column& element = column.children.front();
    if (element.width != 0) return copy_to_leaf(element.leaf, element_count * element.width);
    for (std::uint64_t i = 0; i < element_count; ++i) split_value(element, row);
  }
}

void TableSink::flush() {
  for (const char *row = bytes.data(), *end = row + bytes.size(); row != end;) {
    for (const Column& column : layout_.columns) split_value(column, row);
  }
  part_.content.append(bytes.view());
  bytes.clear();
  // A leaf's buffer may grow to twice the size at which it is stored.
  constexpr std::size_t min_leaf_bytes = 512;
  const std::size_t leaf_bytes =
      std::max(buffer_limit / 2 / std::max<std::size_t>(pending_.size(), 1), min_leaf_bytes);
  store_full_blocks(std::min({flush_threshold, store_.get_block_size(), leaf_bytes}));
}

void TableSink::extend_last_row(std::string_view chunk) {
  flush();
  const std::size_t leaf_index = layout_.columns.back().leaf;
  pending_[leaf_index].truncate(pending_[leaf_index].size() - sizeof(std::uint64_t));
  part_.columns[leaf_index].total -= last_count_;
  add_offset(leaf_index, last_count_ + chunk.size());
  pending_[leaf_index + 1].append(chunk);
  part_.content.append(chunk);
}

// No row of a dataset spans two blocks.
std::size_t TableSink::round_to_rows(std::size_t leaf_index, std::size_t size) const {
  const std::size_t row_size = layout_.leaves[leaf_index].get_row_size();
  return std::max(size / row_size * row_size, row_size);
}

void TableSink::store_pending(std::size_t leaf_index, std::size_t size) {
  Buffer& pending = pending_[leaf_index];
  const std::size_t block_size = round_to_rows(leaf_index, store_.get_block_size());
  for (std::size_t offset = 0; offset < size; offset += block_size) {
    store_.append(part_.columns[leaf_index].blocks,
                  pending.view().substr(offset, std::min(block_size, size - offset)));
  }
  const bool is_int128 = layout_.leaves[leaf_index].width == sizeof(Int128);
  for (std::size_t offset = 0; is_int128 && offset < size; offset += sizeof(Int128)) {
    const auto number = load<Int128>(pending.data() + offset);
    if (number != static_cast<std::int64_t>(number)) ++part_.columns[leaf_index].total;
  }
  part_.columns[leaf_index].size += size;
  std::copy(pending.data() + size, pending.data() + pending.size(), pending.data());
  pending.truncate(pending.size() - size);
}

void TableSink::store_full_blocks(std::size_t size) {
  for (std::size_t leaf_index = 0; leaf_index < pending_.size(); ++leaf_index) {
    const std::size_t block_size = round_to_rows(leaf_index, size);
    // The last offset stays pending, since `extend_last_row` may change it.
    if (pending_[leaf_index].size() > block_size)
      store_pending(leaf_index, (pending_[leaf_index].size() - 1) / block_size * block_size);
  }
}

void TableSink::shrink() {
  OutputSink::shrink();
  for (Buffer& pending : pending_) {
    Buffer compacted;
    compacted.append(pending.view());
    pending.swap(compacted);
  }
}

void TableSink::finish(Outputs& outputs) {
  flush();
  for (std::size_t leaf_index = 0; leaf_index < pending_.size(); ++leaf_index)
    store_pending(leaf_index, pending_[leaf_index].size());
  part_.rows = record_count;
  outputs.tables.push_back(std::move(part_));
}

}  // namespace faro::hdf5
