// Input of the cells of an N-dimensional HDF5 or NetCDF-4 dataset. It needs no HDF5 header.
#pragma once

#include <faro/hdf5_rows.hpp>

namespace faro {
namespace detail {

struct CellRequest {
  ColumnRequest column;
  std::size_t dimension_count;
  Hdf5Values mode;
};

/// Reads a dataset a hyperslab at a time. A split covers the same fraction of the dataset's chunks
/// as of its file's bytes.
class Hdf5Tiles {
 public:
  Hdf5Tiles(Split& split, CellRequest request);
  ~Hdf5Tiles();

  /// Sets `begin` and `end` for each dimension, and returns the values in row-major order. Cells
  /// whose `is_missing` flag is set must be skipped. The `count` is 0 at the end of the split.
  ColumnSlice read_next(std::uint64_t* begin, std::uint64_t* end);

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

void inspect_hdf5_cells(InputFiles& inputs, const CellRequest& request);
/// Returns text such as "cell (1, 2)".
std::string describe_cell(std::span<const std::uint64_t> cell);

}  // namespace detail

/// Calls `map(const std::array<std::uint64_t, N>& cell, T value, out)` for each element of a
/// dataset with N dimensions, chunk by chunk. `path` may continue with a compound's member. A file
/// that lacks the dataset's group is counted and skipped.
template <class T, std::size_t N>
struct Hdf5Cells {
  static_assert(std::is_arithmetic_v<T> && !std::same_as<T, bool> && N > 0,
                "faro: Hdf5Cells takes a number type and a positive number of dimensions");
  using Cell = std::array<std::uint64_t, N>;

  static constexpr bool splittable = true;
  static constexpr std::array<InputOption, 0> options{};

  std::string path;
  Hdf5Values values = Hdf5Values::unspecified;

  void inspect(InputFiles& files) const { detail::inspect_hdf5_cells(files, make_request()); }

  void read(Split& split, auto&& map) const {
    detail::Hdf5Tiles tiles(split, make_request());
    Cell cell{};
    const RecordLocator locator(split, [&] {
      return RecordLocation{detail::describe_cell(cell), path};
    });
    for (Cell begin{}, end{};;) {
      const detail::ColumnSlice tile = tiles.read_next(begin.data(), end.data());
      if (tile.count == 0) return;
      cell = begin;
      for (std::size_t i = 0; i < tile.count; ++i) {
        if (tile.is_missing == nullptr || tile.is_missing[i] == 0)
          map(std::as_const(cell), reinterpret_cast<const T*>(tile.data)[i]);
        for (std::size_t axis = N; axis-- > 0 && ++cell[axis] == end[axis];)
          cell[axis] = begin[axis];
      }
    }
  }

 private:
  detail::CellRequest make_request() const { return {{path, detail::make_schema<T>()}, N, values}; }
};

/// The size of each dimension of a dataset, in the first file that has it. Throws if none has it.
std::vector<std::uint64_t> read_hdf5_shape(const Files& files, const std::string& path);

}  // namespace faro
