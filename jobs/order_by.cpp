#include "tables/command.hpp"

struct OrderBy : TableCommand {
  static constexpr auto description =
      "Sorts a table by its columns, or finds its top rows.\n"
      "Nulls come last, and ties keep their input order.";
  std::vector<std::string> by{}, per{};
  std::string limit{};

  void parameters(faro::Parameters& parameters) {
    parameters.require("--by", by, "The sort columns, as in host,latency:desc");
    parameters.add("--limit", limit, "Keep only this many rows");
    parameters.add("--per", per, "Apply --limit to each value of these columns");
    add_parameters(parameters);
  }

  void drive(faro::Flow& flow) const {
    const faro::RowLimit row_limit{faro::try_parse<std::uint64_t>(limit),
                                   parse_option("--per", per, faro::parse_column_names)};
    if (!limit.empty() && !row_limit.count)
      throw faro::UsageError("--limit: " + faro::quote(limit) + " is not a number of rows");
    const auto keys = parse_option("--by", by, faro::parse_sort_keys);
    write_result(read_input(flow).order_by(keys, row_limit));
  }
};

int main(int argc, char** argv) { return faro::run<OrderBy>(argc, argv); }
