// Writes the cells of a faro::Grid, as rows of a row-major index and a value.
#pragma once

#include <faro/detail/job/task.hpp>
#include <faro/detail/types/encoding.hpp>

namespace faro::detail {

[[noreturn]] void throw_cell_out_of_range(const GridIndex& cell, const GridType& grid);

template <class T>
class GridWriter {
 public:
  GridWriter(Task& task, const Grid<T>& grid) : output_(open_output(task, grid)) {}

  /// `cell` has one index per dimension, or is a single index in row-major order.
  template <class SourceValue>
  void write(const GridIndex& cell, const SourceValue& value) {
    static_assert(is_writable_as<SourceValue, T>(),
                  "faro: wrong value type: it does not convert to the grid's type without loss");
    const std::uint64_t index = get_row_major_index(cell);
    const T number = convert_number<T>(value);
    output_.sink.bytes.append_raw(index);
    output_.sink.bytes.append_raw(number);
    output_.sink.end_record();
  }

 private:
  static GridOutput open_output(Task& task, const Grid<T>& grid) {
    static const Schema element = make_schema<T>();
    return task.get_grid_output(grid.name, element, grid.shape,
                                {reinterpret_cast<const char*>(&grid.fill_value), sizeof(T)});
  }

  std::uint64_t get_row_major_index(const GridIndex& cell) const {
    const std::span<const std::int64_t> indices = cell.get_values();
    const GridType& grid = output_.type;
    const std::span<const std::uint64_t> shape =
        indices.size() == 1 ? std::span(&grid.cell_count, 1) : std::span(grid.shape);
    if (indices.size() != shape.size()) throw_cell_out_of_range(cell, grid);
    std::uint64_t index = 0;
    for (std::size_t axis = 0; axis < indices.size(); ++axis) {
      const auto axis_index = static_cast<std::uint64_t>(indices[axis]);
      if (axis_index >= shape[axis]) throw_cell_out_of_range(cell, grid);
      index = index * shape[axis] + axis_index;
    }
    return index;
  }

  GridOutput output_;
};

/// The map-only job that copies a dataset of cells and values to a grid.
template <class T>
struct GridCopyJob {
  static constexpr bool map_only = true;
  using Key = NullWritable;
  using Value = NullWritable;
  const Grid<T>& grid;

  void map(const auto& cell, const auto& value, auto& out) const {
    out.to(grid).write(cell, value);
  }

  /// Creates the grid even if the dataset is empty.
  struct CreatingMapper {
    const Grid<T>& grid;

    void map(std::uint64_t /*first*/, std::uint64_t /*end*/, auto& out) const { out.to(grid); }
  };
};

}  // namespace faro::detail
