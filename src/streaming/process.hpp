#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "program.hpp"
#include "util/file.hpp"

namespace streaming {

using Environment = std::map<std::string, std::string>;

/// A child process with non-blocking pipes to its standard streams. Neither it nor its descendants
/// outlive this object or this rank, even if the rank is killed.
class Process {
 public:
  /// The requested pipe capacity. A large one reduces the number of context switches.
  static constexpr int max_pipe_bytes = 1 << 20;

  /// If `files` is not empty, the child runs in a temporary directory that contains links to them.
  Process(std::vector<std::string> command, const Environment& variables, const LinkedFiles& files);
  Process(const Process&) = delete;
  ~Process();

  faro::File stdin_pipe, stdout_pipe, stderr_pipe;

  /// The status from waitpid, or nullopt while the child is running.
  std::optional<int> get_exit_status();

 private:
  faro::File liveness_pipe_;
  pid_t watchdog_pid_ = 0;
  pid_t child_pid_ = 0;
  std::optional<int> exit_status_;
};

}  // namespace streaming
