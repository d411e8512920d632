#include <faro/hdf5_cells.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "formats/hdf5/dataset_reader.hpp"
#include "formats/hdf5/input_files.hpp"
#include "io/input_list.hpp"
#include "util/arithmetic.hpp"

namespace faro {
namespace hdf5 {

struct CellDataset {
  Shape shape;
  Shape chunk_shape;
  std::unique_ptr<NumberDatasetReader> reader;
};

}  // namespace hdf5

namespace {

using hdf5::CellDataset;
using hdf5::Shape;

constexpr std::size_t max_slice_cells = hdf5::slice_bytes / sizeof(double);

/// Returns nothing if the file lacks the dataset's group.
std::optional<hdf5::SourceColumn> open_dataset(hdf5::FileSet& files, const std::string& path) {
  const std::optional<hdf5::ColumnLocation> location = hdf5::locate_column(files, path);
  if (!location) return std::nullopt;
  if (location->is_group) throw Error(location->description + " is a group, not a dataset");
  return hdf5::open_source_column(files, *location, hdf5::AccessOrder::by_chunk);
}

std::optional<CellDataset> open_cells(hdf5::FileSet& files, const detail::CellRequest& request) {
  std::optional<hdf5::SourceColumn> source = open_dataset(files, request.column.path);
  if (!source) return std::nullopt;
  CellDataset cells{hdf5::get_extent(source->dataset), hdf5::get_chunk_shape(source->dataset), {}};
  if (cells.shape.size() != request.dimension_count) {
    throw Error(fmt::format("{} has the shape ({}), but the job reads {} dimensions",
                            source->description, fmt::join(cells.shape, ", "),
                            request.dimension_count));
  }
  if (source->element_index || !source->array_shape.empty())
    throw Error(source->description + " is not one number per cell; read it with faro::Hdf5Rows");
  if (cells.chunk_shape.empty()) cells.chunk_shape.assign(cells.shape.size(), 1);
  hdf5::check_value_type(source->get_stored_type(), request.column.type, source->description);
  hdf5::CfEncoding encoding(*source, request.mode);
  cells.reader =
      hdf5::open_number_reader(std::move(*source), std::move(encoding), request.column.type);
  return cells;
}

}  // namespace

// A tile consists of whole chunks, and is the unit of splitting. A large one is read in slices.
class detail::Hdf5Tiles::Implementation {
 public:
  Implementation(Split& split, CellRequest request)
      : split_(split),
        request_(std::move(request)),
        files_(split.path, hdf5::FileSet::Purpose::read),
        cells_(open_cells(files_, request_)) {
    if (!cells_) {
      if (split.begin == 0) split.count(hdf5::missing_group_counter, 1);
      return;
    }
    tiles_ = {cells_->shape,
              hdf5::make_tile_shape(cells_->shape, cells_->chunk_shape, max_slice_cells)};
    tile_range_ = hdf5::get_split_range(split, tiles_.get_tile_count());
    if (tile_range_.begin == tile_range_.end) return;
    const hdf5::Hyperslab last = tiles_.get_tile(tile_range_.end - 1);
    cells_->reader->add_storage_to(
        files_, {tiles_.get_tile(tile_range_.begin).start[0], last.start[0] + last.size[0]});
  }

  ColumnSlice read_next(std::uint64_t* begin, std::uint64_t* end) {
    if (next_slice_ == slices_.get_tile_count()) {
      if (tile_range_.begin == tile_range_.end) {
        files_.check_sources_exist();
        return {.count = 0};
      }
      tile_ = tiles_.get_tile(tile_range_.begin++);
      slices_ = {tile_.size, hdf5::make_contiguous_tile_shape(tile_.size, max_slice_cells)};
      next_slice_ = 0;
    }
    hdf5::Hyperslab hyperslab = slices_.get_tile(next_slice_++);
    for (std::size_t axis = 0; axis < hyperslab.start.size(); ++axis) {
      begin[axis] = hyperslab.start[axis] += tile_.start[axis];
      end[axis] = begin[axis] + hyperslab.size[axis];
    }
    ColumnSlice slice = cells_->reader->read_hyperslab(hyperslab);
    if (hdf5::can_deliver_missing_value(request_.column, request_.mode)) slice.is_missing = nullptr;
    if (slice.is_missing != nullptr)
      handle_missing_values({slice.is_missing, slice.count}, hyperslab);
    split_.advance(
        multiply_divide(split_.file_size, slice.count, hdf5::count_elements(cells_->shape)));
    return slice;
  }

 private:
  void handle_missing_values(std::span<const std::uint8_t> is_missing,
                             const hdf5::Hyperslab& hyperslab) {
    const auto missing = std::find(is_missing.begin(), is_missing.end(), 1);
    if (missing == is_missing.end()) return;
    if (request_.mode == Hdf5Values::decoded_skip_missing) {
      return split_.count("HDF5 cells skipped for a missing value",
                          std::count(missing, is_missing.end(), 1));
    }
    const Shape offset =
        hdf5::unravel_index(static_cast<hsize_t>(missing - is_missing.begin()), hyperslab.size);
    std::vector<std::uint64_t> cell;
    for (std::size_t axis = 0; axis < offset.size(); ++axis)
      cell.push_back(hyperslab.start[axis] + offset[axis]);
    hdf5::throw_missing_value(request_.column.path, split_, describe_cell(cell), request_.mode);
  }

  Split& split_;
  CellRequest request_;
  hdf5::FileSet files_;
  std::optional<CellDataset> cells_;
  hdf5::Tiling tiles_;
  hdf5::RowRange tile_range_{0, 0};  // The tiles that remain.
  hdf5::Hyperslab tile_;
  hdf5::Tiling slices_;  // Of `tile_`.
  hsize_t next_slice_ = 0;
};

detail::Hdf5Tiles::Hdf5Tiles(Split& split, CellRequest request)
    : implementation_(std::make_unique<Implementation>(split, std::move(request))) {}

detail::Hdf5Tiles::~Hdf5Tiles() = default;

detail::ColumnSlice detail::Hdf5Tiles::read_next(std::uint64_t* begin, std::uint64_t* end) {
  return implementation_->read_next(begin, end);
}

void detail::inspect_hdf5_cells(InputFiles& inputs, const CellRequest& request) {
  hdf5::inspect_files(inputs, request.column.path, [&](hdf5::FileSet& files, const Split&) {
    const std::optional<CellDataset> cells = open_cells(files, request);
    if (cells) cells->reader->add_storage_to(files, {});
    return cells.has_value();
  });
}

std::string detail::describe_cell(std::span<const std::uint64_t> cell) {
  return fmt::format("cell ({})", fmt::join(cell, ", "));
}

std::vector<std::uint64_t> read_hdf5_shape(const Files& files, const std::string& path) {
  for (const InputItem& input : list_inputs(files.paths)) {
    hdf5::FileSet file_set(input.path, hdf5::FileSet::Purpose::inspect);
    if (const std::optional<hdf5::SourceColumn> source = open_dataset(file_set, path)) {
      const Shape shape = hdf5::get_extent(source->dataset);
      return {shape.begin(), shape.end()};
    }
  }
  hdf5::throw_dataset_not_found(path);
}

}  // namespace faro
