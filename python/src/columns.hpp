// Converts between the values of columns and Python objects.
#pragma once

#include <faro/record_batch.hpp>

#include "objects.hpp"

namespace faro::python {

/// A column that keeps its memory valid. Its `validity_offset` is 0.
struct OwnedColumn {
  ColumnType type;
  Column view;
  std::shared_ptr<const void> owner;

  static OwnedColumn adopt(ColumnBuilder builder);
};

using OwnedColumns = std::vector<OwnedColumn>;

/// Throws BadRecord for text that is not UTF-8.
py::object make_object(const Column& column, const ColumnType& type, std::size_t row);

ColumnType infer_type(py::handle object, int depth = 0);
/// The common type. Throws TypeError if there is none.
ColumnType unify_types(const ColumnType& a, const ColumnType& b);

/// Throws TypeError unless the builder's type can represent `object` exactly.
void append_object(ColumnBuilder& builder, py::handle object, std::string_view column_name);

/// Refers to the memory of `columns`. Throws ValueError if their sizes differ.
RecordBatch make_batch_view(const OwnedColumns& columns);

/// Moves the rows of `builder` to columns that Python can own.
OwnedColumns release_columns(BatchBuilder& builder);

}  // namespace faro::python
