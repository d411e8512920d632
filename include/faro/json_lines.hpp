// Input from JSON Lines: one JSON object per line.
#pragma once

#include <faro/detail/job/typed_rows.hpp>

namespace faro {
namespace detail {

void read_json_lines(Split& split, const TableSchema& columns, const LocatedBatchConsumer& consume);

}  // namespace detail

/// Calls `map(const Row&, out)` for each object. `Row` is a struct whose `serialize` names the
/// members to read, with `faro::field`.
template <class Row>
struct JsonLines {
  static constexpr bool splittable = true;
  static constexpr std::array options{InputOption::encoding};

  void read(Split& split, auto&& map) const {
    detail::read_typed_rows<Row>(split, detail::read_json_lines, map);
  }
};

}  // namespace faro
