// Detects the header row of an edge list, and the columns that hold the nodes.
#pragma once

#include <array>

#include "sample.hpp"

namespace graphs {

/// The zero-based columns of the source and the target.
using NodeColumns = std::array<std::size_t, 2>;

struct Header {
  const Row* row = nullptr;             ///< In the sample, or null if there is no header.
  bool is_distinct_from_edges = false;  ///< Whether an equal row later is a repeated header.
};

/// Applies --header, or detects the header. Throws Error if the first row is ambiguous.
Header find_header(faro::Split& file, const Sample& sample, NodeColumns columns);

/// Throws Error if `header` indicates other columns than the first two, but not which.
NodeColumns find_node_columns(faro::Split& file, const Row& header);

}  // namespace graphs
