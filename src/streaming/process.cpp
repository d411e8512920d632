#include "process.hpp"

#include <faro/error.hpp>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>

namespace streaming {
namespace {

namespace fs = std::filesystem;

/// The watchdog leads the child's process group, and kills it when this rank closes a pipe.
constexpr const char* watchdog_script =
    R"(trap '' HUP INT TERM USR1; read -r _; [ -z "$1" ] || rm -rf -- "$1"; kill -s KILL 0)";
/// Slurm sends SIGUSR1 to every process before the time limit, but only ranks must handle it.
constexpr const char* child_script = R"(trap '' USR1; cd -- "$1" && shift && exec "$@")";

struct Pipe {
  faro::File read_end, write_end;

  Pipe() {
    std::array<int, 2> descriptors{};
    if (pipe2(descriptors.data(), O_CLOEXEC) != 0) faro::throw_errno("create", "a pipe");
    read_end = faro::File(descriptors[0], "a pipe");
    write_end = faro::File(descriptors[1], "a pipe");
  }
};

faro::File configure_pipe(faro::File pipe) {
  fcntl(pipe.get_descriptor(), F_SETFL, O_NONBLOCK);
  fcntl(pipe.get_descriptor(), F_SETPIPE_SZ, Process::max_pipe_bytes);
  return pipe;
}

std::vector<char*> make_c_string_array(std::vector<std::string>& arguments) {
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// With MPI's variables, a script that uses MPI would try to join this job. PYTHONUNBUFFERED, which
/// many containers set, makes a Python script write each record with a system call.
bool is_inherited_variable(std::string_view name) {
  return !name.starts_with("OMPI_") && !name.starts_with("PMIX_") && !name.starts_with("PMI_") &&
         name != "PYTHONUNBUFFERED";
}

/// Adds the rank's environment to `variables`, which take precedence.
std::vector<std::string> make_child_environment(Environment variables) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (is_inherited_variable(text.substr(0, equals)))
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  std::vector<std::string> entries;
  for (const auto& [name, value] : variables) entries.emplace_back(name).append("=").append(value);
  return entries;
}

/// Runs a shell script in `group` (0 for a new one), with `streams` as descriptors 0, 1 and 2.
pid_t spawn_shell(const char* script, std::vector<std::string> arguments,
                  std::vector<std::string> environment, pid_t group,
                  const std::vector<int>& streams) {
  arguments.insert(arguments.begin(), {"sh", "-c", script, "sh"});
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (std::size_t i = 0; i < streams.size(); ++i)
    posix_spawn_file_actions_adddup2(&actions, streams[i], static_cast<int>(i));
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all_signals;
  sigfillset(&all_signals);
  posix_spawnattr_setsigdefault(&attributes, &all_signals);
  posix_spawnattr_setpgroup(&attributes, group);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  const int error_number =
      posix_spawn(&child, "/bin/sh", &actions, &attributes, make_c_string_array(arguments).data(),
                  make_c_string_array(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error_number != 0)
    throw faro::Error(std::string("cannot start a script: ") + std::strerror(error_number));
  return child;
}

std::string create_temporary_directory() {
  std::string directory = fs::absolute(fs::temp_directory_path()) / "faro-streaming-XXXXXX";
  if (mkdtemp(directory.data()) == nullptr) faro::throw_errno("create", directory);
  return directory;
}

}  // namespace

Process::Process(std::vector<std::string> command, const Environment& variables,
                 const LinkedFiles& files) {
  std::signal(SIGPIPE, SIG_IGN);
  auto [words, needs_copy] = resolve_command(std::move(command), files);
  const std::string directory = files.empty() && !needs_copy ? "" : create_temporary_directory();
  const std::vector<std::string> environment = make_child_environment(variables);
  Pipe liveness_pipe;
  watchdog_pid_ = spawn_shell(watchdog_script, {directory}, environment, 0,
                              {liveness_pipe.read_end.get_descriptor()});
  liveness_pipe_ = std::move(liveness_pipe.write_end);

  for (const auto& [name, path] : files) fs::create_symlink(path, fs::path(directory) / name);
  if (needs_copy) words.front() = make_executable_copy(words.front(), directory);
  words.insert(words.begin(), files.empty() ? "." : directory);
  Pipe input;
  Pipe output;
  Pipe error_output;
  child_pid_ = spawn_shell(child_script, std::move(words), environment, watchdog_pid_,
                           {input.read_end.get_descriptor(), output.write_end.get_descriptor(),
                            error_output.write_end.get_descriptor()});
  stdin_pipe = configure_pipe(std::move(input.write_end));
  stdout_pipe = configure_pipe(std::move(output.read_end));
  stderr_pipe = configure_pipe(std::move(error_output.read_end));
}

Process::~Process() {
  liveness_pipe_ = {};
  TEMP_FAILURE_RETRY(waitpid(watchdog_pid_, nullptr, 0));
  if (exit_status_) return;
  kill(child_pid_, SIGKILL);  // It may have left the group.
  TEMP_FAILURE_RETRY(waitpid(child_pid_, nullptr, 0));
}

std::optional<int> Process::get_exit_status() {
  if (int status = 0; !exit_status_ && waitpid(child_pid_, &status, WNOHANG) == child_pid_)
    exit_status_ = status;
  return exit_status_;
}

}  // namespace streaming
