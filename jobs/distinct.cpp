#include "tables/command.hpp"

struct Distinct : TableCommand {
  static constexpr auto description = "Keeps the first row of a table for each key.";
  std::vector<std::string> on{};

  void parameters(faro::Parameters& parameters) {
    parameters.add("--on", on, "The key columns (default: all columns of the result)");
    add_parameters(parameters);
  }

  void drive(faro::Flow& flow) const {
    const auto keys = on.empty() ? parse_option("--columns", columns, faro::parse_column_names)
                                 : parse_option("--on", on, faro::parse_column_names);
    write_result(read_input(flow).distinct(keys));
  }
};

int main(int argc, char** argv) { return faro::run<Distinct>(argc, argv); }
