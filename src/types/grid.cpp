#include <faro/detail/job/grid_writer.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace faro {

GridIndex::GridIndex(std::span<const std::uint64_t> values) : size_(values.size()) {
  if (size_ > max_size)
    throw Error(fmt::format("a grid has at most {} dimensions, but {} are given", max_size, size_));
  std::copy(values.begin(), values.end(), values_.begin());
}

detail::GridType detail::make_grid_type(std::string_view name, const GridIndex& shape,
                                        std::string_view fill_value) {
  constexpr std::uint64_t max_cell_count = std::uint64_t{1} << 56;
  GridType grid{std::string(name), {}, 1, std::string(fill_value)};
  bool is_valid = !shape.get_values().empty();
  for (const std::int64_t size : shape.get_values()) {
    grid.shape.push_back(static_cast<std::uint64_t>(size));
    is_valid = is_valid && size > 0 &&
               !__builtin_mul_overflow(grid.cell_count, size, &grid.cell_count) &&
               grid.cell_count <= max_cell_count;
  }
  if (!is_valid) {
    throw Error(fmt::format(
        "the grid {} has the shape ({}); it needs positive sizes, with a product of at most 2^56",
        name, fmt::join(shape.get_values(), ", ")));
  }
  return grid;
}

void detail::throw_cell_out_of_range(const GridIndex& cell, const GridType& grid) {
  throw Error(fmt::format("the cell ({}) is outside the grid {}, whose shape is ({})",
                          fmt::join(cell.get_values(), ", "), grid.name,
                          fmt::join(grid.shape, ", ")));
}

}  // namespace faro
