// The options that the table commands share.
#pragma once

#include <faro/run.hpp>
#include <faro/table.hpp>

using faro::parse_option;

struct TableCommand {
  faro::Format default_format = faro::Format::csv;
  std::vector<std::string> where{}, columns{};
  faro::TableInputParameters table_input{};

  /// Declares --where, --columns and the options for reading the input.
  void add_parameters(faro::Parameters& parameters);

  /// Reads the command's inputs, and applies --types and --where.
  faro::Table read_input(faro::Flow& flow) const;
  /// Applies --columns, and writes the result.
  void write_result(const faro::Table& result) const;
};
