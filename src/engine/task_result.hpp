#pragma once

#include <map>

#include "io/outputs.hpp"
#include "sort/merge.hpp"

namespace faro {

using Counters = std::map<std::string, std::int64_t, std::less<>>;

inline std::int64_t get_counter(const Counters& counters, std::string_view name) {
  const auto found = counters.find(name);
  return found == counters.end() ? 0 : found->second;
}

inline void add_counters(Counters& totals, const Counters& increments) {
  for (const auto& [name, amount] : increments) {
    std::int64_t& total = totals[name];
    if (__builtin_add_overflow(total, amount, &total))
      throw Error("the counter " + name + " overflows 64 bits");
  }
}

inline constexpr std::string_view skipped_records_counter = "bad records skipped";
inline constexpr std::string_view pairwise_fallback_counter = "_pairwise fallbacks";
inline constexpr std::string_view reduce_input_counter = "reduce input records";
inline constexpr std::string_view reduce_output_counter = "reduce output records";
inline constexpr std::string_view map_output_counter = "map output records";

/// Everything that a finished task produced.
struct TaskResult {
  Counters counters;
  Outputs outputs;
  /// A mapper's sorted runs or, in the last phase of a stage that makes a dataset, its parts.
  std::vector<Run> runs;
  bool preserves_keys = true;

  /// Serialises everything but the blocks.
  void serialize(auto& ar, unsigned /*version*/) {
    std::size_t run_count = runs.size();
    ar& counters& outputs& preserves_keys& run_count;
    runs.resize(run_count);
  }

  std::vector<Blocks*> get_block_lists() {
    std::vector<Blocks*> lists;
    for (Run& run : runs) lists.push_back(&run);
    for (TablePart& part : outputs.tables) {
      for (TablePart::Column& column : part.columns) lists.push_back(&column.blocks);
    }
    return lists;
  }
};

}  // namespace faro
