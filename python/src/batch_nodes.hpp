// The table operations that call Python. A function takes a list of Columns.
#pragma once

#include "columns.hpp"
#include "table/table_node.hpp"

namespace faro::python {

/// `function` returns an iterable of lists of Columns, which must match `schema`.
Table map_python_batches(const Table& input, TableSchema schema, py::function function);
Table map_python_groups(const Table& input, const ColumnNames& keys, TableSchema schema,
                        py::function function);

/// Collective: runs the stages that precede the reading of `input`, so that they run only once.
Table open_table(const Table& input);
/// Collective: passes each rank's first rows to `function`, until it returns True.
void sample_table(const Table& input, const py::function& function);

}  // namespace faro::python
