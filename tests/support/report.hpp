// Queries on the report of a job that has written to the directory "out".
#pragma once

#include <nlohmann/json.hpp>

#include "support/workspace.hpp"

/// Returns an empty object if there is no report.
inline nlohmann::json read_job_report() {
  const std::string path = "out/_logs/report.json";
  return nlohmann::json::parse(std::filesystem::exists(path) ? Workspace::read(path) : "{}");
}

/// The number of ranks whose `metric`, such as "tasks" or "steals", is above 0.
inline int count_ranks_with(const std::string& metric) {
  int rank_count = 0;
  for (const nlohmann::json& rank : read_job_report().value("ranks", nlohmann::json::array()))
    rank_count += rank.at(metric) > 0 ? 1 : 0;
  return rank_count;
}
