#include "formats/hdf5/result_reader.hpp"

#include <filesystem>
#include <map>

#include "formats/hdf5/attribute.hpp"
#include "formats/hdf5/layout.hpp"
#include "formats/hdf5/result_outputs.hpp"
#include "util/byte_reader.hpp"

namespace faro::hdf5 {
namespace {

constexpr std::size_t chunk_size = 1 << 18;

/// A dataset's elements in row-major order.
class DatasetBlocks final : public BlockSource {
 public:
  DatasetBlocks(Handle dataset, Handle type, std::string action)
      : dataset_(std::move(dataset)),
        type_(std::move(type)),
        action_(std::move(action)),
        width_(H5Tget_size(type_)),
        tiling_(get_extent(dataset_),
                make_contiguous_tile_shape(get_extent(dataset_), chunk_size / width_)) {}

  std::string_view next() override {
    if (next_tile_ == tiling_.get_tile_count()) return {};
    const Hyperslab tile = tiling_.get_tile(next_tile_++);
    const Selection selection(dataset_, tile);
    const std::size_t size = count_elements(tile.size) * width_;
    check_call(H5Dread(dataset_, type_, selection.memory_space, selection.file_space, H5P_DEFAULT,
                       bytes_.reserve_tail(size)),
               action_);
    return {bytes_.data(), size};
  }

 private:
  Handle dataset_;
  Handle type_;
  std::string action_;
  std::size_t width_;
  Tiling tiling_;
  hsize_t next_tile_ = 0;
  Buffer bytes_;
};

/// Reassembles rows from a table's columns.
class RowAssembler {
 public:
  RowAssembler(hid_t group, const RecordType& type, int version, const std::string& path)
      : layout_(type, version), streams_(layout_.leaves.size()) {
    const std::string action = "read " + path;
    for (std::size_t i = 0; i < streams_.size(); ++i) {
      const Leaf& leaf = layout_.leaves[i];
      if (leaf.role == Leaf::Role::null_mask && !path_exists(group, leaf.path, action)) continue;
      const bool is_fixed_width =
          leaf.role == Leaf::Role::text_offsets && is_dataset(group, leaf.get_group_path(), action);
      Handle dataset(H5Dopen2(group, (is_fixed_width ? leaf.get_group_path() : leaf.path).c_str(),
                              H5P_DEFAULT),
                     action);
      const Shape extent = get_extent(dataset);
      if (extent.empty() || Shape(extent.begin() + 1, extent.end()) != leaf.row_shape)
        throw Error("cannot " + action + ": the shape of " + leaf.path + " differs from its type");
      const std::size_t width = H5Tget_size(Handle(H5Dget_type(dataset), action));
      auto blocks = std::make_unique<DatasetBlocks>(
          std::move(dataset),
          is_fixed_width ? make_string_type(width) : make_number_type(leaf.kind, leaf.width),
          action);
      streams_[i].bytes =
          std::make_unique<ByteReader>(std::make_unique<BlockByteSource>(std::move(blocks)), path);
      if (is_fixed_width) {
        streams_[i++].fixed_width = width;
      } else if (leaf.holds_offsets()) {
        read_element_count(streams_[i]);
      }
    }
  }

  void append_row(Buffer& out) {
    for (const Column& column : layout_.columns) append_value(column, out);
  }

 private:
  struct Stream {
    std::unique_ptr<ByteReader> bytes;  // Null for an omitted null mask.
    std::uint64_t last_offset = 0;
    std::size_t fixed_width = 0;
  };

  static std::uint64_t read_element_count(Stream& offsets) {
    const auto offset = load<std::uint64_t>(offsets.bytes->read_exact(8).data());
    if (offset < offsets.last_offset)
      offsets.bytes->throw_error("a column's offsets are not in ascending order");
    return offset - std::exchange(offsets.last_offset, offset);
  }

  void append_value(const Column& column, Buffer& out) {
    if (column.kind == Kind::record || column.kind == Kind::null) {
      for (const Column& field : column.children) append_value(field, out);
      return;
    }
    Stream& stream = streams_[column.leaf];
    if (column.width != 0) {
      out.append(stream.bytes->read_exact(column.width));
    } else if (column.kind == Kind::variant) {
      out.append(stream.bytes->read_exact(1));
      append_value(column.children.at(static_cast<std::uint8_t>(out.view().back())), out);
    } else if (column.is_masked) {
      const bool is_null = stream.bytes && stream.bytes->read_exact(1).front() != 0;
      out.push_back(is_null ? 0 : 1);
      const std::size_t value_offset = out.size();
      append_value(column.children.front(), out);
      if (is_null) out.truncate(value_offset);
    } else if (stream.fixed_width != 0) {
      const std::string_view padded = stream.bytes->read_exact(stream.fixed_width);
      detail::encode<Text, detail::Form::compact>(
          out, padded.substr(0, padded.find_last_not_of('\0') + 1));
    } else {
      const std::uint64_t element_count =
          column.length != 0 ? column.length : read_element_count(stream);
      if (column.kind == Kind::optional && element_count > 1)
        stream.bytes->throw_error("an optional holds several values");
      out.append_varint(element_count);
      if (is_string(column.kind))
        return out.append(streams_[column.leaf + 1].bytes->read_exact(element_count));
      for (std::uint64_t i = 0; i < element_count; ++i) append_value(column.children.front(), out);
    }
  }

  Layout layout_;
  std::vector<Stream> streams_;
};

/// Prints one line per cell: its indices, then its value.
void print_grid(Handle dataset, const Schema& element, const std::string& action,
                const std::function<void(std::string_view)>& write) {
  if (element.width == 0) throw Error("cannot " + action + ": a grid's type is not a number");
  const Shape shape = get_extent(dataset);
  const RecordType value_type{{}, element};
  DatasetBlocks blocks(std::move(dataset), make_number_type(element.kind, element.width), action);
  Shape cell(shape.size());
  Buffer text;
  for (const std::string_view block : BlockRange(blocks)) {
    text.clear();
    for (std::size_t offset = 0; offset < block.size(); offset += element.width) {
      for (const hsize_t index : cell) Printer(text) << index << '\t';
      print_rows(value_type, block.substr(offset, element.width), text);
      for (std::size_t axis = cell.size(); axis-- > 0 && ++cell[axis] == shape[axis];)
        cell[axis] = 0;
    }
    write(text.view());
  }
}

}  // namespace

void print_result(const std::string& path, const std::function<void(std::string_view)>& write) {
  const std::string action = "read " + path;
  const Handle file = open_for_reading(path);
  const std::optional<int> version = read_format_version(file, path);
  if (!version)
    throw Error(path + " is not a Faro result; specify the column to print with --dataset");
  // The order in which the outputs' text files would be listed.
  std::map<std::filesystem::path, std::string> outputs;
  for (const auto& [name, object_path] : find_outputs(file, action))
    outputs[name + "-r-"] = object_path;

  Buffer rows;
  Buffer text;
  for (const auto& [sort_key, name] : outputs) {
    Handle group(H5Oopen(file, name.c_str(), H5P_DEFAULT), action);
    const RecordType type = parse_record_type(Attribute(group, "type", action).read_string());
    if (type.grid) {
      print_grid(std::move(group), type.value, action, write);
      continue;
    }
    RowAssembler assembler(group, type, *version, path);
    auto remaining_rows = static_cast<std::int64_t>(Attribute(group, "rows", action).read_number());
    while (remaining_rows > 0) {
      rows.clear();
      text.clear();
      for (; remaining_rows > 0 && rows.size() < chunk_size; --remaining_rows)
        assembler.append_row(rows);
      print_rows(type, rows.view(), text);
      write(text.view());
    }
  }
}

}  // namespace faro::hdf5
