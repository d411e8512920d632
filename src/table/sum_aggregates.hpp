// Aggregates of numbers that add their values exactly, and round only the result.
#pragma once

#include "table/aggregate.hpp"

namespace faro {

std::unique_ptr<Aggregate> make_sum(const ColumnSchema& argument, const ColumnSchema& result);
std::unique_ptr<Aggregate> make_mean(const ColumnSchema& argument);
/// The sample standard deviation.
std::unique_ptr<Aggregate> make_stddev(const ColumnSchema& argument);

}  // namespace faro
