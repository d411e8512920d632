// A named output that all ranks write as one dense N-dimensional HDF5 dataset.
#pragma once

#include <faro/detail/types/type_traits.hpp>

#include <array>
#include <span>
#include <string>

namespace faro {

/// A grid's shape, or the indices of one cell. It is made from integers, as in `{i, j, k}`, or from
/// a std::array, tuple or pair of them.
class GridIndex {
 public:
  static constexpr std::size_t max_size = 8;

  template <std::integral... Integers>
  GridIndex(Integers... values)
      : values_{static_cast<std::int64_t>(values)...}, size_(sizeof...(values)) {}

  template <class Integers>
  requires detail::Tuple<Integers> || detail::FixedArray<Integers> GridIndex(const Integers& values)
      : GridIndex(std::make_from_tuple<GridIndex>(values)) {}

  /// Throws if there are more than `max_size` values.
  GridIndex(std::span<const std::uint64_t> values);

  std::span<const std::int64_t> get_values() const { return {values_.data(), size_}; }

 private:
  std::array<std::int64_t, max_size> values_{};
  std::size_t size_;
};

/// Write its cells with `out.to(grid).write(cell, value)` or `flow.write(grid, dataset)`, in any
/// order and on any rank. Writing a cell twice is an error.
template <class T>
struct Grid {
  static_assert(std::is_arithmetic_v<T>,
                "faro: a grid holds numbers; give the components of a vector their own dimension");

  std::string name;
  GridIndex shape;
  T fill_value{};  ///< The value of each cell that is not written.
};

}  // namespace faro
