// The exit status of a run, and logging to standard error.
#pragma once

#include <faro/error.hpp>

#include <string>
#include <string_view>

namespace faro {

enum ExitStatus : int { exit_success = 0, exit_failure = 1, exit_usage = 2, exit_stopped = 75 };

struct RunStatus {
  ExitStatus exit_status = exit_success;
  std::string message{};
};

/// A job with a checkpoint has stopped on request. The message is the reason.
struct JobStopped : Error {
  using Error::Error;
};

/// Throws Error, UsageError or JobStopped, with the message of a status other than success.
void throw_if_failed(const RunStatus& status);

/// Writes and flushes `text`, or throws.
void write_to_stdout(std::string_view text);

/// Prints one line, with the prefix "faro: ", to standard error in one write.
void log_message(std::string_view message);

}  // namespace faro
