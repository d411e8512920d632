// Input from Parquet files. It requires a build of Faro with Apache Arrow.
#pragma once

#include <faro/detail/job/typed_rows.hpp>

namespace faro {
namespace detail {

/// Throws Error if the files lack one of `columns`.
void inspect_parquet(InputFiles& files, const TableSchema& columns);
void read_parquet(Split& split, const TableSchema& columns, const LocatedBatchConsumer& consume);

}  // namespace detail

/// Calls `map(const Row&, out)` for each row. `Row` is a struct whose `serialize` names the columns
/// to read, with `faro::field`.
template <class Row>
struct ParquetRows {
  static constexpr bool splittable = true;
  static constexpr std::array<InputOption, 0> options{};

  void inspect(InputFiles& files) const {
    detail::inspect_parquet(files, detail::make_field_columns(detail::make_schema<Row>()));
  }

  void read(Split& split, auto&& map) const {
    detail::read_typed_rows<Row>(split, detail::read_parquet, map);
  }
};

}  // namespace faro
