#include "tables/command.hpp"

struct GroupBy : TableCommand {
  static constexpr auto description =
      "Computes aggregates for each group of a table's rows.\n"
      "The aggregates are count, count(x), sum(x), mean(x), min(x), max(x), stddev(x), median(x),\n"
      "quantile(x,p), count_distinct(x), first(x) and last(x).";
  std::vector<std::string> by{}, aggregates{};

  void parameters(faro::Parameters& parameters) {
    parameters.add("--by", by, "The key columns (default: all rows form one group)");
    parameters.add("--agg", aggregates, "As in 'count,sum(bytes) as total' (default: count)");
    add_parameters(parameters);
  }

  void drive(faro::Flow& flow) const {
    const auto keys = parse_option("--by", by, faro::parse_column_names);
    auto aggregations = parse_option("--agg", aggregates, faro::parse_aggregations);
    if (aggregates.empty()) aggregations = {{"count"}};
    write_result(read_input(flow).group_by(keys, aggregations));
  }
};

int main(int argc, char** argv) { return faro::run<GroupBy>(argc, argv); }
