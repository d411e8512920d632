#pragma once

#include "engine/phase_timer.hpp"

namespace faro {

/// Prints the root's messages and progress. With `is_quiet`, it prints only to standard output.
class Console {
 public:
  explicit Console(bool is_quiet);
  Console(const Console&) = delete;
  ~Console() { clear_progress_bar(); }

  /// Draws a bar on a terminal, or else logs a line at growing intervals.
  void show_progress(const Progress& progress);
  void print_note(const std::string& message);
  void print_to_stdout(std::string_view text);
  void clear_progress_bar();

 private:
  bool is_quiet_;
  bool is_terminal_;
  Clock::time_point start_time_ = Clock::now();
  double next_update_seconds_;
  bool has_progress_bar_ = false;
};

}  // namespace faro
