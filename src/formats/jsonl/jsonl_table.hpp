#pragma once

#include <faro/detail/job/typed_rows.hpp>

#include "io/table_format.hpp"

namespace faro {

std::unique_ptr<const TableFormat> make_jsonl_table_format();

/// Reads the objects whose lines start in `split`.
void scan_json_lines(Split& split, const TableScan& scan,
                     const detail::LocatedBatchConsumer& consume);

}  // namespace faro
