// Hyperslabs of N-dimensional datasets.
#pragma once

#include <hdf5.h>

#include <span>
#include <vector>

namespace faro::hdf5 {

/// A size or an index for each dimension.
using Shape = std::vector<hsize_t>;

/// The product of the sizes, which is 1 for no dimensions.
hsize_t count_elements(std::span<const hsize_t> shape);

/// Converts an index in row-major order to one index per dimension.
Shape unravel_index(hsize_t index, const Shape& shape);

struct Hyperslab {
  Shape start;
  Shape size;
};

/// The hyperslab of `count` elements from `first_index` in row-major order, which must form one.
Hyperslab make_contiguous_hyperslab(const Shape& shape, hsize_t first_index, hsize_t count);

/// The largest tile of at most `max_count` elements that consists of whole chunks, and extends
/// along the last dimensions first. It has at least one chunk.
Shape make_tile_shape(const Shape& shape, Shape chunk, hsize_t max_count);

/// The same for chunks of one element. Its elements are consecutive in row-major order.
Shape make_contiguous_tile_shape(const Shape& shape, hsize_t max_count);

/// Divides a dataset into tiles, which are numbered in row-major order. A tile at the end of a
/// dimension may be smaller.
class Tiling {
 public:
  /// Has no tiles.
  Tiling() : Tiling({0}, {1}) {}
  Tiling(Shape shape, Shape tile_shape);

  hsize_t get_tile_count() const { return count_elements(tile_counts_); }
  Hyperslab get_tile(hsize_t tile_index) const;
  /// The row-major index of a tile's first element.
  hsize_t get_first_index(hsize_t tile_index) const;

 private:
  Shape shape_;
  Shape tile_shape_;
  Shape tile_counts_;
};

}  // namespace faro::hdf5
