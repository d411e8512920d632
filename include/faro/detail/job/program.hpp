#pragma once

#include <faro/detail/job/stage.hpp>
#include <faro/parameters.hpp>

namespace faro {
class Flow;
}

namespace faro::detail {

/// A type-erased job, for the command line and the engine.
struct Program {
  std::string_view description;
  std::string_view arguments = "INPUT...";
  bool needs_output = true;
  /// It may point to a job's member, which `rewrite_arguments` may change.
  const Format* default_format = &Format::text;
  Parameters parameters;
  std::function<void(std::vector<std::string>&)> rewrite_arguments;
  std::function<void(Flow&)> drive;
  /// As in Config.
  std::function<std::optional<std::string>()> get_stop_reason;
  /// For a checkpoint: names and checksums of the job's code that is not in the executable.
  std::function<std::map<std::string, std::string>()> get_code_checksums;
};

/// Returns the exit status. `communicator` is the Fortran handle of a host program's
/// communicator; without one, Faro uses MPI_COMM_WORLD.
int run_program(const Program& program, int argc, const char* const* argv,
                std::optional<int> communicator = {});

}  // namespace faro::detail
