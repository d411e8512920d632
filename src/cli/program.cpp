#include <faro/detail/job/program.hpp>
#include <faro/session.hpp>

#include "api/session_engine.hpp"
#include "cli/console.hpp"
#include "cli/option_usage.hpp"
#include "cli/stop_request.hpp"
#include "comm/launcher.hpp"

namespace faro::detail {
namespace {

class CommandObserver final : public SessionObserver {
 public:
  CommandObserver(const Options& options, StopRequest& stop_request)
      : option_usage_(options), console_(options.is_quiet), stop_request_(stop_request) {}

  void print_note(const std::string& message) { console_.print_note(message); }

 private:
  void on_stage_start(const Stage& stage) override { option_usage_.add_stage(stage); }
  void on_stages_end(const std::set<std::string>& merged_formats) override {
    option_usage_.check_finished_job(merged_formats);
  }
  void on_task_saved() override { stop_request_.enable_time_limit(); }
  void on_progress(const Progress& progress) override { console_.show_progress(progress); }
  void on_print(std::string_view text) override { console_.print_to_stdout(text); }

  OptionUsage option_usage_;
  Console console_;
  StopRequest& stop_request_;
};

/// Ignores SIGXFSZ until it is destroyed, so that a file-size limit fails a write, not the process.
class ScopedFileSizeSignal {
 public:
  ScopedFileSizeSignal() {
    struct sigaction action {};
    action.sa_handler = SIG_IGN;
    sigaction(SIGXFSZ, &action, &previous_action_);
  }
  ScopedFileSizeSignal(const ScopedFileSizeSignal&) = delete;
  ~ScopedFileSizeSignal() { sigaction(SIGXFSZ, &previous_action_, nullptr); }

 private:
  struct sigaction previous_action_ {};
};

RunStatus run_session(const Program& program, const Options& options,
                      const std::shared_ptr<Communicator>& communicator, StopRequest& stop_request,
                      Clock::time_point start_time) try {
  const auto observer = std::make_shared<CommandObserver>(options, stop_request);
  JobConfig config = options.config;
  config.log = [&](const std::string& message) { observer->print_note(message); };
  config.get_stop_reason = [&] {
    const std::optional<std::string> reason = stop_request.get_reason();
    return reason || !program.get_stop_reason ? reason : program.get_stop_reason();
  };
  Session session(
      std::make_unique<SessionEngine>(communicator, config, options.job, observer, start_time));
  session.drive(program.drive);
  return {};
} catch (const JobStopped& stop) {
  return {exit_stopped, stop.what()};
} catch (const UsageError& error) {
  return {exit_usage, error.what()};
} catch (const Error& error) {
  return {exit_failure, error.what()};
}

}  // namespace

int run_program(const Program& program, int argc, const char* const* argv,
                std::optional<int> host_communicator) {
  const Clock::time_point start_time = Clock::now();
  Options options;
  std::exception_ptr parse_error;  // Deferred until MPI can ensure that it is printed once.
  try {
    std::optional<Options> parsed = parse_command_line(program, argc, argv);
    if (!parsed) return exit_success;
    options = std::move(*parsed);
  } catch (const std::exception&) {
    parse_error = std::current_exception();
  }

  if (Communicator::is_mpi_finalized()) {
    log_message("error: faro::run was called after MPI_Finalize");
    return exit_failure;
  }
  const ScopedFileSizeSignal file_size_signal;
  StopRequest stop_request(!options.config.checkpoint_directory.empty(), options.time_limit);
  const auto communicator = std::make_shared<Communicator>(host_communicator);
  RunStatus status = communicator->supervise([&] {
    if (parse_error) std::rethrow_exception(parse_error);
    if (!host_communicator && communicator->size() == 1) check_launcher_task_count();
  });
  if (status.exit_status == exit_success)
    status = run_session(program, options, communicator, stop_request, start_time);

  if (communicator->is_root() && status.exit_status == exit_stopped) {
    const std::string& checkpoint = options.config.checkpoint_directory;
    log_message("stopped by " + status.message +
                (checkpoint.empty() ? "" : "; the same command resumes from " + checkpoint));
  } else if (communicator->is_root() && status.exit_status != exit_success) {
    log_message("error: " + status.message + (parse_error ? " (see --help)" : ""));
  }
  return status.exit_status;
}

}  // namespace faro::detail
