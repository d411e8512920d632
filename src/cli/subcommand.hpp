#pragma once

#include <CLI/CLI.hpp>

#include "util/exit_status.hpp"

namespace faro {

/// To be called in a catch block of a subcommand that is not a job. Prints the error, or the help
/// that was requested, and returns the exit status.
inline int report_subcommand_exception(const CLI::App& app) {
  try {
    throw;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? exit_success : exit_usage;
  } catch (const std::exception& error) {
    log_message(std::string("error: ") + error.what());
    return exit_failure;
  }
}

}  // namespace faro
