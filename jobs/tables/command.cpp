#include "tables/command.hpp"

void TableCommand::add_parameters(faro::Parameters& parameters) {
  parameters.add("--where", where,
                 "Use only the rows for which all comparisons are true, as in 'bytes>=100,host=a'");
  parameters.add("--columns", columns, "The columns of the result (default: all)");
  table_input.add_parameters(parameters);
}

faro::Table TableCommand::read_input(faro::Flow& flow) const {
  const auto comparisons = parse_option("--where", where, faro::parse_comparisons);
  return faro::read_table(flow, flow.inputs(), table_input.get_options()).filter(comparisons);
}

void TableCommand::write_result(const faro::Table& result) const {
  const auto names = parse_option("--columns", columns, faro::parse_column_names);
  (columns.empty() ? result : result.select(names)).write();
}
