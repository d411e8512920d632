#include "cli/console.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "comm/launcher.hpp"
#include "util/exit_status.hpp"
#include "util/strings.hpp"

namespace faro {
namespace {

/// The /proc directory of mpirun. MPICH's mpirun starts the ranks through a proxy process.
std::string find_launcher_process() {
  std::string parent = fmt::format("/proc/{}", getppid());
  std::ifstream status(parent + "/stat");
  std::string pid, name, state, parent_pid;
  status >> pid >> name >> state >> parent_pid;
  return name == "(hydra_pmi_proxy)" ? "/proc/" + parent_pid : parent;
}

/// Under mpirun, standard error is a pipe, so this examines the standard error of mpirun itself.
bool is_stderr_terminal() {
  if (!get_launcher_rank()) return isatty(STDERR_FILENO) != 0;
  std::error_code error;
  const std::string target =
      std::filesystem::read_symlink(find_launcher_process() + "/fd/2", error);
  return target.starts_with("/dev/pts/") || target.starts_with("/dev/tty");
}

std::string format_duration(double seconds) {
  const auto total = static_cast<std::uint64_t>(std::min(seconds, 1e9));
  return fmt::format("{}:{:02}:{:02}", total / 3600, total / 60 % 60, total % 60);
}

}  // namespace

Console::Console(bool is_quiet)
    : is_quiet_(is_quiet),
      is_terminal_(is_stderr_terminal()),
      next_update_seconds_(is_terminal_ ? 1 : 5) {}

void Console::show_progress(const Progress& progress) {
  const double run_seconds = get_seconds_since(start_time_);
  if (is_quiet_ || run_seconds < next_update_seconds_ || progress.completed_bytes == 0) return;
  next_update_seconds_ = run_seconds + (is_terminal_ ? 0.2 : std::min(run_seconds, 60.0));

  const auto completed_bytes = static_cast<double>(progress.completed_bytes);
  const double fraction = completed_bytes / static_cast<double>(progress.total_bytes);
  const double seconds = progress.phase_seconds;
  const std::string phase =
      progress.stage_index == 0
          ? std::string(progress.phase)
          : fmt::format("stage {} {}", progress.stage_index + 1, progress.phase);
  const std::string figures =
      fmt::format("{:.0f}%, {}/s, {} left", 100 * fraction,
                  format_bytes(static_cast<std::uint64_t>(completed_bytes / seconds)),
                  format_duration(seconds / fraction - seconds));
  if (!is_terminal_) return log_message(phase + ": " + figures);

  constexpr double bar_width = 24;
  const std::string bar(static_cast<std::size_t>(fraction * bar_width), '#');
  std::fputs(fmt::format("\r\033[K{} [{:<24}] {}", phase, bar, figures).c_str(), stderr);
  has_progress_bar_ = true;
}

void Console::print_note(const std::string& message) {
  clear_progress_bar();
  if (!is_quiet_) log_message(message);
}

void Console::print_to_stdout(std::string_view text) {
  clear_progress_bar();
  write_to_stdout(text);
}

void Console::clear_progress_bar() {
  if (std::exchange(has_progress_bar_, false)) std::fputs("\r\033[K", stderr);
}

}  // namespace faro
