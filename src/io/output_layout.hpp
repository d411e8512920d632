// The reserved names in an output directory.
#pragma once

#include <filesystem>

#include "util/strings.hpp"

namespace faro {

inline constexpr std::string_view default_output_name = "part";
inline constexpr std::string_view hdf5_result_name = "result.h5";
inline constexpr std::string_view success_name = "_SUCCESS";
inline constexpr std::string_view staging_name = "_faro-staging";
inline constexpr std::string_view logs_name = "_logs";
inline constexpr std::string_view report_path = "_logs/report.json";
/// Task indices have five digits in file names, so that the names sort in task order.
inline constexpr int max_task_count = 100'000;

/// A random name, under which this process stages its results.
inline const std::string& get_staging_name() {
  static const std::string name = make_random_name();
  return name;
}

/// Where to spill if no other disk is available. On NFS, an open spill file keeps its directory
/// from being removed, so this is the directory that will hold the committed result.
inline std::string get_fallback_spill_directory(const std::string& staging_directory) {
  const std::filesystem::path parent = std::filesystem::path(staging_directory).parent_path();
  return parent.filename() == staging_name ? parent.parent_path().string() : staging_directory;
}

}  // namespace faro
