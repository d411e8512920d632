#pragma once

#include "tables/command.hpp"

/// `faro join --on`, which joins two tables by the names of their columns.
struct JoinCommand : TableCommand {
  std::vector<std::string> on{};
  std::string how{};

  void add_parameters(faro::Parameters& parameters);
  /// Throws UsageError if an option has been given that only applies with --on.
  void check_no_options() const;
  /// `left_csv` and `right_csv` have the CSV settings of each input.
  void run(faro::Flow& flow, const faro::Csv& left_csv, const faro::Csv& right_csv) const;

 private:
  faro::Table read_side(faro::Flow& flow, std::size_t index, const faro::Csv& csv,
                        const faro::TableSchema& side_types) const;
};
