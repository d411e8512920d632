#include "script.hpp"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <boost/algorithm/string/join.hpp>
#include <chrono>
#include <csignal>
#include <cstring>

namespace streaming {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t block_size = 256 << 10;
constexpr int poll_timeout_milliseconds = 50;
constexpr std::chrono::seconds stdout_idle_timeout{30};
constexpr std::chrono::seconds stderr_drain_timeout{1};
constexpr std::chrono::seconds stop_signal_timeout{3};
constexpr std::size_t max_forwarded_stderr_lines = 20;
constexpr std::size_t max_stderr_tail_lines = 10;
constexpr std::size_t max_stderr_line_bytes = 1000;

Environment add_configured_variables(Environment variables, const Settings& settings) {
  variables.insert(settings.environment.begin(), settings.environment.end());
  return variables;
}

/// Appends the available bytes of `pipe` to `buffer`, and closes the pipe at end of file. Passes
/// the complete lines to `on_lines` through `splitter`, and removes them from the buffer.
void read_lines(faro::File& pipe, faro::detail::Buffer& buffer,
                faro::detail::LineSplitter& splitter, const auto& on_lines) {
  const std::size_t searched_bytes = buffer.empty() ? 0 : buffer.size() - 1;  // It may end in a CR.
  char* tail = buffer.reserve_tail(block_size);
  const ssize_t count = read(pipe.get_descriptor(), tail, block_size);
  if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) pipe = {};
  buffer.commit_tail(tail + std::max<ssize_t>(count, 0));
  if (!pipe.is_open() && !buffer.empty()) buffer.push_back('\n');

  const std::size_t complete_bytes =
      faro::detail::find_complete_lines(buffer.view(), searched_bytes);
  if (complete_bytes == 0) return;
  splitter.reset(buffer.view().substr(0, complete_bytes));
  on_lines(splitter);
  std::memmove(buffer.data(), buffer.data() + complete_bytes, buffer.size() - complete_bytes);
  buffer.truncate(buffer.size() - complete_bytes);
}

/// If a signal terminates a shell's command, the shell exits with 128 plus the signal number.
bool is_stop_signal_status(int status) {
  const int signal = WIFEXITED(status) ? WEXITSTATUS(status) - 128 : WTERMSIG(status);
  return signal == SIGUSR1 || signal == SIGTERM || signal == SIGINT;
}

}  // namespace

Script::Script(const std::string& role, const std::string& input_name,
               const std::vector<std::string>& command, const Settings& settings,
               Environment variables, Context context)
    : description_("the " + role + ' ' + faro::quote(boost::join(command, " ")) + " for " +
                   input_name),
      settings_(settings),
      context_(std::move(context)),
      process_(command, add_configured_variables(std::move(variables), settings), settings.files),
      input_block_(block_size, '\0') {}

void Script::reserve_input(std::size_t size) {
  flush_input();
  input_block_.resize(std::max(block_size, size));
}

void Script::flush_input() {
  std::string_view unsent(input_block_.data(), std::exchange(input_bytes_, 0));
  while (!unsent.empty() && process_.stdin_pipe.is_open()) {
    const ssize_t count = write(process_.stdin_pipe.get_descriptor(), unsent.data(), unsent.size());
    if (count >= 0) {
      unsent.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno == EPIPE || (!poll_pipes(true) && process_.get_exit_status())) {
      finish();  // The script stopped reading, as `head` does. Its exit status determines success.
    }
  }
}

bool Script::poll_pipes(bool include_stdin) {
  std::array<pollfd, 3> pipes = {
      {{process_.stdout_pipe.get_descriptor(), POLLIN, 0},
       {process_.stderr_pipe.get_descriptor(), POLLIN, 0},
       {include_stdin ? process_.stdin_pipe.get_descriptor() : -1, POLLOUT, 0}}};
  context_.poll();
  const bool has_pipes =
      include_stdin || process_.stdout_pipe.is_open() || process_.stderr_pipe.is_open();
  const int ready_count =
      ::poll(pipes.data(), pipes.size(), has_pipes ? poll_timeout_milliseconds : 1);
  if (pipes[0].revents != 0) read_stdout();
  if (pipes[1].revents != 0) read_stderr();
  return ready_count != 0;
}

void Script::read_stdout() {
  ++stdout_read_count_;
  read_lines(process_.stdout_pipe, stdout_buffer_, line_splitter_, context_.on_lines);
  if (stdout_buffer_.size() > context_.max_line_bytes) {
    throw faro::Error(description_ + " printed a line that is larger than " +
                      faro::detail::describe_record_limit(context_.max_line_bytes));
  }
}

void Script::read_stderr() {
  read_lines(process_.stderr_pipe, stderr_buffer_, line_splitter_, [&](auto& lines) {
    while (lines.has_line()) handle_stderr_line(lines.read_line().substr(0, max_stderr_line_bytes));
  });
  stderr_buffer_.truncate(std::min(stderr_buffer_.size(), max_stderr_line_bytes));
}

void Script::handle_stderr_line(std::string_view line) {
  if (line.starts_with(settings_.reporter_prefix)) {
    const std::string_view report = line.substr(settings_.reporter_prefix.size());
    if (report.starts_with("status:")) return;
    constexpr std::string_view counter_prefix = "counter:";
    const std::size_t first_comma = report.find(',');
    const std::size_t last_comma = report.rfind(',');
    const auto amount = faro::try_parse<std::int64_t>(faro::trim(report.substr(last_comma + 1)));
    if (report.starts_with(counter_prefix) && amount && last_comma != std::string_view::npos &&
        report.find(',', first_comma + 1) == last_comma) {
      std::string name(report.substr(counter_prefix.size(), last_comma - counter_prefix.size()));
      name[first_comma - counter_prefix.size()] = '.';
      return context_.add_to_counter(name, *amount);
    }
  }
  if (++stderr_line_count_ <= max_forwarded_stderr_lines)
    std::fprintf(stderr, "%.*s\n", static_cast<int>(line.size()), line.data());
  stderr_tail_.emplace_back(line);
  if (stderr_tail_.size() > max_stderr_tail_lines) stderr_tail_.pop_front();
}

// The script's background processes may still print, so stdout is read until it closes or times
// out.
void Script::drain_child_output() {
  const bool has_failed = process_.get_exit_status() != 0 && settings_.nonzero_exit_is_failure;
  for (Clock::time_point last_output_time = Clock::now();
       process_.stdout_pipe.is_open() && !has_failed;) {
    const std::uint64_t previous_read_count = stdout_read_count_;
    poll_pipes(false);
    if (stdout_read_count_ != previous_read_count) last_output_time = Clock::now();
    if (Clock::now() - last_output_time > stdout_idle_timeout) {
      throw faro::Error(description_ +
                        " has exited, but a process that it started keeps stdout open and has "
                        "printed nothing for 30 s");
    }
  }
  // The script's own stderr may contain counters, so the pipe's contents are read with no timeout.
  for (std::size_t drained_bytes = 0;
       drained_bytes < Process::max_pipe_bytes && process_.stderr_pipe.is_open();
       drained_bytes += block_size)
    read_stderr();
  const Clock::time_point deadline = Clock::now() + stderr_drain_timeout;
  while (process_.stderr_pipe.is_open() && poll_pipes(false) && Clock::now() < deadline) {
  }
}

// A signal that stops the job may terminate the script before it reaches this rank. The script has
// then neither failed nor finished, and `poll` throws once the signal arrives.
void Script::wait_for_stop_signal() {
  if (is_stop_signal_status(process_.get_exit_status().value_or(0))) {
    for (const auto deadline = Clock::now() + stop_signal_timeout; Clock::now() < deadline;)
      poll_pipes(false);
  }
  context_.poll();
}

void Script::finish() {
  flush_input();
  process_.stdin_pipe = {};
  while (!process_.get_exit_status()) poll_pipes(false);
  drain_child_output();
  wait_for_stop_signal();
  if (!stderr_buffer_.empty()) handle_stderr_line(std::exchange(stderr_buffer_, {}).view());
  if (stderr_line_count_ > max_forwarded_stderr_lines) {
    context_.add_to_counter("script stderr lines not shown",
                            static_cast<std::int64_t>(std::exchange(stderr_line_count_, 0) -
                                                      max_forwarded_stderr_lines));
  }
  check_exit_status();
}

void Script::check_exit_status() {
  const int status = process_.get_exit_status().value_or(0);
  if (status == 0 || (WIFEXITED(status) && !settings_.nonzero_exit_is_failure)) return;
  std::string message =
      description_ + (WIFEXITED(status)
                          ? " exited with status " + std::to_string(WEXITSTATUS(status))
                          : " was killed by signal " + std::to_string(WTERMSIG(status)) + " (" +
                                strsignal(WTERMSIG(status)) + ")");
  if (description_.find(" | ") != std::string::npos)
    message += "; commands run without a shell, so a pipeline requires sh -c '...'";
  if (!stderr_tail_.empty()) message += "; its last lines on stderr:";
  for (const std::string& line : stderr_tail_) message += "\n  | " + line;
  throw faro::Error(message);
}

}  // namespace streaming
