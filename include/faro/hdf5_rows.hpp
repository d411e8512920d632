// Input from HDF5 and NetCDF-4 files. It needs no HDF5 header.
#pragma once

#include <faro/detail/types/schema.hpp>
#include <faro/sources.hpp>
#include <faro/split.hpp>

#include <span>

namespace faro {

/// Which values a job gets from a dataset that has the attributes _FillValue, missing_value,
/// scale_factor, add_offset or _Unsigned.
enum class Hdf5Values {
  unspecified,  ///< It is an error if the attributes change any value.
  raw,          ///< The stored values.
  /// The attributes are applied. A missing value is NaN in a floating-point column, empty in a Text
  /// column, and an error in an integer column.
  decoded,
  decoded_skip_missing,  ///< Like `decoded`, but a row with a missing value is counted and skipped.
};

namespace detail {

struct ColumnRequest {
  std::string path;
  Schema type;                         ///< A number, Text, or an array of a variable length.
  bool is_whole_row = false;           ///< Whether a row may hold several numbers.
  bool accepts_missing_flags = false;  ///< Whether the caller reads `ColumnSlice::is_missing`.
};

/// Consecutive rows of a column.
struct ColumnSlice {
  const char* data = nullptr;
  std::size_t stride = 1;  ///< The distance between rows, in numbers.
  std::size_t count = 1;   ///< The numbers in each row.
  const std::string_view* texts = nullptr;
  const std::uint8_t* is_missing = nullptr;  ///< Null, or one flag per number, text or array.
  const char* is_null = nullptr;  ///< Null, or one flag per row. It implies `is_missing`.
  /// For arrays of a variable length: the index of each row's first element, and the last row's
  /// end.
  const std::uint64_t* offsets = nullptr;
  const ColumnSlice* elements = nullptr;
};

struct SliceRows {
  std::uint64_t first = 0;
  std::size_t count = 0;
};

/// Reads the same rows of several columns, a slice at a time. A split covers the same fraction of
/// the rows as of its file's bytes.
class Hdf5Slices {
 public:
  Hdf5Slices(Split& split, std::vector<ColumnRequest> requests, Hdf5Values mode);
  ~Hdf5Slices();

  /// Fills one slice per column, and returns their rows: none at the end of the split.
  SliceRows read_next(ColumnSlice* slices);

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

/// Validates the columns in every file, and declares the other files that they are stored in.
void inspect_hdf5_files(InputFiles& inputs, const std::vector<ColumnRequest>& requests,
                        Hdf5Values mode);

std::string read_hdf5_attribute_bytes(const Files& files, const ColumnRequest& request);

Schema get_hdf5_column_schema(const Files& files, const std::string& path, Hdf5Values mode);

template <class T>
struct Hdf5Column {
  static_assert(std::same_as<T, Text> || (std::is_arithmetic_v<T> && !std::same_as<T, bool>),
                "faro: an HDF5 column is read as a number, as Text, or as std::span<const NUMBER>");
  static ColumnRequest make_request(const std::string& path) { return {path, make_schema<T>()}; }
  static auto get_value(const ColumnSlice& slice, std::size_t row) {
    if constexpr (std::same_as<T, Text>) {
      return slice.texts[row];
    } else {
      return reinterpret_cast<const T*>(slice.data)[row * slice.stride];
    }
  }
};

template <class T>
struct Hdf5Column<std::span<const T>> {
  static ColumnRequest make_request(const std::string& path) {
    return {path, make_schema<T>(), true};
  }
  static std::span<const T> get_value(const ColumnSlice& slice, std::size_t row) {
    if (slice.offsets == nullptr)
      return {reinterpret_cast<const T*>(slice.data) + row * slice.stride, slice.count};
    const auto* elements = reinterpret_cast<const T*>(slice.elements->data);
    return {elements + slice.offsets[row] * slice.elements->stride,
            elements + slice.offsets[row + 1] * slice.elements->stride};
  }
};

}  // namespace detail

/// The type of a column's raw or decoded values, in the first file that has the column: "int64_t",
/// "uint64_t", "float", "double" or "Text". Throws if no file has it. Call it through `flow.once`.
std::string hdf5_column_type(const Files& files, const std::string& path,
                             Hdf5Values values = Hdf5Values::raw);

/// Reads an attribute of the first of `files`, as a number, as Text, or as a std::vector of
/// numbers. `path` is as in "Header@BoxSize", "Header@MassTable/1" or "@title".
template <class T>
T read_hdf5_attribute(const Files& files, const std::string& path) {
  if constexpr (detail::is_specialization_of<T, std::vector>) {
    using Number = typename T::value_type;
    const std::string bytes = detail::read_hdf5_attribute_bytes(
        files, detail::Hdf5Column<std::span<const Number>>::make_request(path));
    T numbers(bytes.size() / sizeof(Number));
    bytes.copy(reinterpret_cast<char*>(numbers.data()), bytes.size());
    return numbers;
  } else {
    std::string bytes =
        detail::read_hdf5_attribute_bytes(files, detail::Hdf5Column<T>::make_request(path));
    if constexpr (std::same_as<T, Text>) {
      return bytes;
    } else {
      return detail::load<T>(bytes.data());
    }
  }
}

/// Reads columns side by side, and calls `map(column..., out)` for each row.
///
/// A path names a dataset, and may continue into it: "particles/mass" for a compound's member,
/// "position/2" for one column of an N-by-k dataset. "Header@Time" is an attribute, which has
/// the same value in each row of a file. A file that lacks the dataset's group is counted and
/// skipped.
template <class... Columns>
struct Hdf5Rows {
  static constexpr bool splittable = true;
  static constexpr std::array<InputOption, 0> options{};

  std::array<std::string, sizeof...(Columns)> paths;
  Hdf5Values values = Hdf5Values::unspecified;

  void inspect(InputFiles& files) const {
    detail::inspect_hdf5_files(files, make_requests(), values);
  }

  void read(Split& split, auto&& map) const {
    read_rows(split, map, std::index_sequence_for<Columns...>());
  }

 private:
  std::vector<detail::ColumnRequest> make_requests() const {
    std::size_t index = 0;
    return {detail::Hdf5Column<Columns>::make_request(paths[index++])...};
  }

  template <std::size_t... I>
  void read_rows(Split& split, auto& map, std::index_sequence<I...> /*columns*/) const {
    detail::Hdf5Slices file(split, make_requests(), values);
    std::uint64_t current_row = 0;
    const RecordLocator locator(split, [&] {
      return RecordLocation{"row " + std::to_string(current_row), paths.front()};
    });
    for (std::array<detail::ColumnSlice, sizeof...(Columns)> next_slices;;) {
      const detail::SliceRows rows = file.read_next(next_slices.data());
      if (rows.count == 0) return;
      const auto slices = next_slices;  // A copy whose address is not taken can stay in registers.
      for (std::size_t row = 0; row < rows.count; ++row) {
        current_row = rows.first + row;
        map(detail::Hdf5Column<Columns>::get_value(slices[I], row)...);
      }
    }
  }
};

}  // namespace faro
