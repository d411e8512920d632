#include <faro/faro.hpp>

#include "fields/sort_key.hpp"

/// Faro's default types, mapper and reducer already sort lines.
struct SortLines {};

struct SortByKeys {
  using Key = faro::BytesWritable;
  using Value = faro::Text;
  using OutputKey = faro::NullWritable;
  std::vector<SortKey> keys;
  faro::KeyBuilder encoded_key{};

  void map(faro::Line line, auto& out) {
    encoded_key.clear();
    for (const SortKey& key : keys) key.add_to(encoded_key, line.text);
    out.write(encoded_key.bytes(), line.text);
  }
};

template <class Sort>
struct Unique : Sort {
  void reduce(std::string_view line, auto /*duplicates*/, auto& out) { out.write(line); }
  void reduce(faro::BytesView /*key*/, auto lines, auto& out) {
    out.write(faro::null, lines.front());
  }
};

struct Sort {
  static constexpr auto description = "Sorts lines, as `LC_ALL=C sort -s` does.";
  std::vector<std::string> key_definitions;
  std::optional<char> separator;
  FieldOrder order;
  bool unique = false;
  bool stable = true;

  void parameters(faro::Parameters& parameters) {
    parameters.add("-k,--key", key_definitions,
                   "Sort by F[.C][bgnr][,F[.C][bgnr]]; repeat it for more keys");
    parameters.add("-t,--field-separator", separator,
                   "The character between fields, instead of blanks");
    parameters.add("-n,--numeric-sort", order.numeric,
                   "Compare as decimal numbers without an exponent: 9.9E-5 is read as 9.9");
    parameters.add("-g,--general-numeric-sort", order.general_numeric,
                   "Compare as floating-point numbers, which may have an exponent");
    parameters.add("-r,--reverse", order.reverse, "Sort in descending order");
    parameters.add("-u,--unique", unique, "Keep only the first of the lines with equal keys");
    parameters.add("-s,--stable", stable, "Has no effect: equal keys always keep their order");
  }

  template <class Job>
  void run_sort(faro::Flow& flow, const Job& job) const {
    if (unique) return flow.write(Unique<Job>{job}, flow.inputs());
    flow.write(job, flow.inputs());
  }

  void drive(faro::Flow& flow) {
    if (key_definitions.empty() && order == FieldOrder{}) return run_sort(flow, SortLines{});
    if (key_definitions.empty()) key_definitions = {"1"};
    SortByKeys job;
    for (const std::string& definition : key_definitions)
      job.keys.emplace_back(definition, order, separator);
    run_sort(flow, job);
  }
};

int main(int argc, char** argv) { return faro::run<Sort>(argc, argv); }
