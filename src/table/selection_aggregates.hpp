// Aggregates whose result is one of their values.
#pragma once

#include "table/aggregate.hpp"

namespace faro {

/// `min` and `max` skip nulls. `first` and `last` do not.
enum class Selection { min, max, first, last };

std::unique_ptr<Aggregate> make_selection(Selection selection, const ColumnSchema& argument);

}  // namespace faro
