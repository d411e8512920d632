#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace faro::page {

/// The contents of a report.json. Fields that Faro 0.1.0 did not write are empty.
struct RunRecord {
  struct Span {
    std::string phase;
    double start_seconds = 0;
    double end_seconds = 0;
    double wait_seconds = 0;
  };

  struct Rank {
    std::string host;
    std::string cpus;
    double peak_memory = 0;
    std::optional<double> spilled_bytes;
    std::optional<std::uint64_t> task_count;
    std::vector<Span> spans;

    double get_work_seconds() const;
  };

  /// Summed over stages.
  struct Phase {
    std::string name;
    double mean_work_seconds = 0;
    double max_work_seconds = 0;
    double mean_wait_seconds = 0;

    double get_seconds() const { return mean_work_seconds + mean_wait_seconds; }
  };

  struct HotKey {
    std::string key;
    double fraction = 0;
  };

  /// A stage that has a reduce phase.
  struct Shuffle {
    std::size_t stage_number = 0;  ///< From 1.
    std::string exchange;
    std::uint64_t partition_count = 0;
    double min_records = 0;
    double mean_records = 0;
    double max_records = 0;
    std::vector<double> partition_maxima;
    std::vector<HotKey> hot_keys;
  };

  std::string job;
  std::vector<std::string> command_line;
  std::string faro_version;
  bool is_resumed = false;
  bool is_timeline_truncated = false;
  double seconds = 0;
  double memory_budget = 0;
  double shuffled_bytes = 0;
  double spilled_bytes = 0;
  std::vector<Rank> ranks;    ///< Not empty.
  std::vector<Phase> phases;  ///< Not empty.
  std::vector<Shuffle> shuffles;
  std::map<std::string, std::int64_t> counters;
  std::vector<std::string> notes;
};

/// `path` is an output directory or its report.json. Throws Error if the report is invalid.
RunRecord read_run_record(std::filesystem::path path);

}  // namespace faro::page
