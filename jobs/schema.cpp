#include "tables/command.hpp"

struct PrintSchema : TableCommand {
  static constexpr auto description = "Prints the names and types of a table's columns.";
  static constexpr bool needs_output = false;

  void parameters(faro::Parameters& parameters) { table_input.add_parameters(parameters); }

  void drive(faro::Flow& flow) const {
    if (flow.has_output()) throw faro::UsageError("schema prints its result, and takes no -o");
    const faro::Table table = read_input(flow);
    std::string text;
    for (const faro::ColumnSchema& column : table.get_schema()) {
      const std::string& reason = column.unsupported_reason;
      text += column.name + '\t' +
              (reason.empty() ? faro::format_type(column.type) : "unsupported: " + reason) + '\n';
    }
    flow.print(text);
  }
};

int main(int argc, char** argv) { return faro::run<PrintSchema>(argc, argv); }
