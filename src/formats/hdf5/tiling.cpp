#include "formats/hdf5/tiling.hpp"

#include <algorithm>
#include <numeric>

#include "util/check.hpp"

namespace faro::hdf5 {

hsize_t count_elements(std::span<const hsize_t> shape) {
  return std::accumulate(shape.begin(), shape.end(), hsize_t{1}, std::multiplies());
}

Shape unravel_index(hsize_t index, const Shape& shape) {
  Shape indices(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; index /= shape[axis])
    indices[axis] = index % shape[axis];
  return indices;
}

Hyperslab make_contiguous_hyperslab(const Shape& shape, hsize_t first_index, hsize_t count) {
  if (count == 0) return {Shape(shape.size()), Shape(shape.size())};
  Hyperslab hyperslab{unravel_index(first_index, shape), make_contiguous_tile_shape(shape, count)};
  FARO_CHECK(count_elements(hyperslab.size) == count);
  return hyperslab;
}

Shape make_tile_shape(const Shape& shape, Shape chunk, hsize_t max_count) {
  Shape tile = std::move(chunk);
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    tile[axis] = std::max<hsize_t>(std::min(tile[axis], shape[axis]), 1);
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const hsize_t factor = std::max<hsize_t>(max_count / count_elements(tile), 1);
    tile[axis] = std::max<hsize_t>(std::min(tile[axis] * factor, shape[axis]), 1);
    if (tile[axis] < shape[axis]) break;
  }
  return tile;
}

Shape make_contiguous_tile_shape(const Shape& shape, hsize_t max_count) {
  return make_tile_shape(shape, Shape(shape.size(), 1), max_count);
}

Tiling::Tiling(Shape shape, Shape tile_shape)
    : shape_(std::move(shape)), tile_shape_(std::move(tile_shape)) {
  for (std::size_t axis = 0; axis < shape_.size(); ++axis)
    tile_counts_.push_back((shape_[axis] + tile_shape_[axis] - 1) / tile_shape_[axis]);
}

Hyperslab Tiling::get_tile(hsize_t tile_index) const {
  Hyperslab tile{unravel_index(tile_index, tile_counts_), tile_shape_};
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    tile.start[axis] *= tile_shape_[axis];
    tile.size[axis] = std::min(tile.size[axis], shape_[axis] - tile.start[axis]);
  }
  return tile;
}

hsize_t Tiling::get_first_index(hsize_t tile_index) const {
  const Shape start = get_tile(tile_index).start;
  hsize_t index = 0;
  for (std::size_t axis = 0; axis < shape_.size(); ++axis)
    index = index * shape_[axis] + start[axis];
  return index;
}

}  // namespace faro::hdf5
