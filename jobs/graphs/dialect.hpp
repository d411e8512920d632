#pragma once

#include "header.hpp"

namespace graphs {

/// The job parameters that override detection.
struct DialectOverrides {
  std::optional<bool> undirected;
  std::size_t source_column = 0;  ///< Counts from 1; 0 if it is not specified.
  std::size_t target_column = 0;
};

/// How one file stores its edges. It is trivially copyable, so its bytes are its serialised form.
struct Dialect {
  std::uint64_t data_offset = 0;  ///< Lines that start before it are not edges.
  std::size_t field_count = 2;    ///< 0 if it may vary.
  NodeColumns columns{0, 1};
  std::uint64_t matrix_size = 0;  ///< The node count that a Matrix Market file declares, or 0.
  std::uint64_t matrix_entry_count = 0;
  char separator = 0;
  bool is_undirected = false;      ///< Whether each row stands for an edge in both directions.
  bool is_bipartite = false;       ///< Whether sources and targets are numbered separately.
  bool has_integer_nodes = false;  ///< Whether most nodes are numbers, and some are integers.
  std::uint32_t padding =
      0;  ///< Implicit padding is indeterminate, and a resume compares the bytes.
};
static_assert(std::has_unique_object_representations_v<Dialect>);

struct DetectedDialect {
  Dialect dialect;
  bool has_rows = false;
  std::string header{};  ///< The header's text, or empty.
  bool skips_repeated_headers = false;
  bool has_ignored_columns = false;
};

/// Throws Error if the file is ambiguous, or is in an unsupported variant of its format.
DetectedDialect detect_dialect(faro::Split& file, const DialectOverrides& overrides);

}  // namespace graphs
