#pragma once

#include <faro/csv.hpp>
#include <faro/table_schema.hpp>

namespace faro {

/// The settings for reading one table from files.
struct TableFormatOptions {
  /// Columns whose types the user has set. They are applied to the schema that a format reports, so
  /// a format needs them only if it has columns that its sample may lack.
  TableSchema types{};
  std::string group{};   ///< The HDF5 group or compound dataset.
  std::string format{};  ///< As in --input-format; empty to detect it.
  Csv csv{};
  /// Whether a CSV row in which every field is empty is a row of nulls, or is skipped.
  bool keeps_blank_rows = false;
};

/// The command-line options that set TableFormatOptions, such as --types.
struct TableInputParameters {
  std::vector<std::string> types{};  ///< One text for each use of --types.
  TableFormatOptions options{};      ///< Without the types.

  void add_parameters(Parameters& parameters);
  TableFormatOptions get_options() const;
};

}  // namespace faro
