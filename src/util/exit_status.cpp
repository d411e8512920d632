#include "util/exit_status.hpp"

#include <fmt/format.h>

#include "util/file.hpp"

namespace faro {

void throw_if_failed(const RunStatus& status) {
  if (status.exit_status == exit_usage) throw UsageError(status.message);
  if (status.exit_status == exit_stopped) throw JobStopped(status.message);
  if (status.exit_status != exit_success) throw Error(status.message);
}

void write_to_stdout(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    throw_errno("write", "standard output");
}

void log_message(std::string_view message) {
  std::fputs(fmt::format("faro: {}\n", message).c_str(), stderr);
}

}  // namespace faro
