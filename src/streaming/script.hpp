#pragma once

#include <faro/detail/util/line_splitter.hpp>

#include <deque>
#include <functional>

#include "process.hpp"
#include "settings.hpp"

namespace streaming {

/// A mapper, combiner or reducer process. Its input is written in large blocks. While its stdin is
/// full, its stdout and stderr are read, so no buffering in the script can cause a deadlock.
class Script {
 public:
  /// The interface to the task that runs the script.
  struct Context {
    /// Consumes a block of lines from stdout.
    std::function<void(faro::detail::LineSplitter& lines)> on_lines;
    std::function<void(std::string_view counter, std::int64_t amount)> add_to_counter;
    std::function<void()> poll;
    std::size_t max_line_bytes;
  };

  /// `role` and `input_name` are for messages. `variables` are added to the environment in
  /// `settings`.
  Script(const std::string& role, const std::string& input_name,
         const std::vector<std::string>& command, const Settings& settings, Environment variables,
         Context context);

  /// Writes the concatenation of `parts` to stdin, as one line.
  template <class... Parts>
  void write_line(Parts... parts) {
    const std::size_t size = (parts.size() + ... + 1);
    if (input_bytes_ + size > input_block_.size()) [[unlikely]]
      reserve_input(size);
    char* destination = input_block_.data() + input_bytes_;
    ((destination += parts.copy(destination, parts.size())), ...);
    *destination = '\n';
    input_bytes_ += size;
  }

  /// Closes stdin, reads the remaining output, and throws Error if the script failed.
  void finish();

 private:
  void reserve_input(std::size_t size);
  void flush_input();
  /// Waits briefly, reads the available output, and returns whether any pipe was ready.
  bool poll_pipes(bool include_stdin);
  void read_stdout();
  void read_stderr();
  void handle_stderr_line(std::string_view line);
  void drain_child_output();
  void wait_for_stop_signal();
  void check_exit_status();

  std::string description_;
  const Settings& settings_;
  Context context_;
  Process process_;
  std::string input_block_;
  std::size_t input_bytes_ = 0;
  faro::detail::Buffer stdout_buffer_, stderr_buffer_;  // Between reads, an incomplete line each.
  faro::detail::LineSplitter line_splitter_;
  std::uint64_t stdout_read_count_ = 0;
  std::deque<std::string> stderr_tail_;
  std::size_t stderr_line_count_ = 0;
};

}  // namespace streaming
