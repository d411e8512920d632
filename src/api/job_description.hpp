#pragma once

#include <faro/parameters.hpp>

#include <map>

namespace faro {

/// Identifies a job, in its report and in its checkpoint.
struct JobDescription {
  std::string name{};
  std::vector<std::string> command_line{};
  std::vector<std::string> arguments{};
  std::map<std::string, std::vector<std::string>> parameters{};
  /// The settings that determine the result, other than the number of reducers.
  std::map<std::string, std::string> settings{};
  std::vector<SideFile*> side_files{};  ///< The session loads their contents.
  /// As in Program.
  std::function<std::map<std::string, std::string>()> get_code_checksums{};
};

}  // namespace faro
