#include "tables/command.hpp"

struct Select : TableCommand {
  static constexpr auto description =
      "Selects rows and columns of a table, or converts its format.";

  void parameters(faro::Parameters& parameters) { add_parameters(parameters); }
  void drive(faro::Flow& flow) const { write_result(read_input(flow)); }
};

int main(int argc, char** argv) { return faro::run<Select>(argc, argv); }
