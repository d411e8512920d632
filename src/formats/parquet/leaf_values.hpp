#pragma once

#include <faro/record_batch.hpp>

#include "formats/parquet/arrow_module.hpp"

namespace faro {

/// The size of a value in LevelBuffers.
std::size_t get_value_size(PhysicalType type);

/// Appends `count` values of the leaf's physical type to a builder of its `value_type`.
void append_leaf_values(const ParquetLeaf& leaf, const char* values, std::size_t count,
                        ColumnBuilder& builder);

}  // namespace faro
