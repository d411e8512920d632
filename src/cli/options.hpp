#pragma once

#include <faro/detail/job/program.hpp>

#include <set>

#include "api/job_description.hpp"
#include "engine/config.hpp"

namespace faro {

/// The parsed command line of a job.
struct Options {
  JobConfig config;
  JobDescription job;
  std::optional<double> time_limit;  ///< In seconds.
  bool is_quiet = false;
  bool prints_result = false;         ///< Whether `-o -` was given.
  std::set<std::string> given_names;  ///< The long names of the options that were given.
};

/// Also sets the job's parameters. Returns nothing after it has printed --help or --version.
/// Throws UsageError.
std::optional<Options> parse_command_line(const detail::Program& program, int argc,
                                          const char* const* argv);

}  // namespace faro
