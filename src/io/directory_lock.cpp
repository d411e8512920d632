// A lock file is empty, and named lock.PID.START_TIME.PID_SCOPE.HOST. Each process uses a different
// name, so removing a stale lock can never remove the lock of the process that replaced it.
#include "io/directory_lock.hpp"

#include <faro/error.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <fstream>
#include <random>
#include <utility>

#include "util/check.hpp"
#include "util/file.hpp"
#include "util/strings.hpp"

namespace faro {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view lock_file_prefix = "lock.";
constexpr std::chrono::milliseconds heartbeat_interval{500};
constexpr std::chrono::seconds heartbeat_timeout{20};
/// Applies even to a heartbeat that seems older than the timeout, since hosts' clocks may differ.
constexpr std::chrono::seconds min_heartbeat_wait{4};
constexpr std::chrono::milliseconds heartbeat_poll_interval{100};

/// Returns an empty string if the file cannot be read.
std::string read_proc_line(const std::string& path) {
  std::ifstream file(path);
  std::string line;
  std::getline(file, line);
  return line;
}

struct ProcessStatus {
  std::string start_time;
  bool is_exiting = false;
};

std::optional<ProcessStatus> read_process_status(pid_t pid) {
  // Indices of the fields of proc_pid_stat(5), counted from the end of the command name.
  constexpr std::size_t state_index = 1;
  constexpr std::size_t flags_index = 7;
  constexpr std::size_t start_time_index = 20;
  constexpr unsigned exiting_flag = 0x4;  // PF_EXITING
  const std::string text = read_proc_line(fmt::format("/proc/{}/stat", pid));
  const auto fields = split_at(std::string_view(text).substr(text.rfind(')') + 1), ' ');
  if (fields.size() <= start_time_index) return std::nullopt;
  const unsigned flags = try_parse<unsigned>(fields[flags_index]).value_or(0);
  return ProcessStatus{std::string(fields[start_time_index]),
                       fields[state_index] == "Z" || (flags & exiting_flag) != 0};
}

/// Identifies the boot and the PID namespace, within which a process id is meaningful. It is
/// random, and so matches no other process's, if /proc does not describe this namespace.
std::string get_pid_scope() {
  const std::string boot_id = read_proc_line("/proc/sys/kernel/random/boot_id");
  struct stat pid_namespace {};
  std::error_code error;
  if (boot_id.empty() || stat("/proc/self/ns/pid", &pid_namespace) != 0 ||
      fs::read_symlink("/proc/self", error) != std::to_string(getpid())) {
    return make_random_name();
  }
  return fmt::format("{}-{}", boot_id, pid_namespace.st_ino);
}

struct LockOwner {
  pid_t pid = 0;
  std::string start_time;
  std::string pid_scope;
  std::string host;

  static LockOwner describe_this_process() {
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    std::replace(host.begin(), host.end(), '/', '_');
    return {getpid(), read_process_status(getpid()).value_or(ProcessStatus{}).start_time,
            get_pid_scope(), host.data()};
  }

  /// Returns nothing if `path` is not a lock file.
  static std::optional<LockOwner> parse_file_name(const fs::path& path) {
    const std::string name = path.filename();
    const auto fields = split_at(name, '.');
    if (!name.starts_with(lock_file_prefix) || fields.size() < 5) return std::nullopt;
    return LockOwner{try_parse<pid_t>(fields[1]).value_or(0), std::string(fields[2]),
                     std::string(fields[3]),
                     name.substr(static_cast<std::size_t>(fields[4].data() - name.data()))};
  }

  std::string format_file_name() const {
    return fmt::format("{}{}.{}.{}.{}", lock_file_prefix, pid, start_time, pid_scope, host);
  }

  /// Whether the process is running, or nothing if that cannot be determined from this host.
  std::optional<bool> query_is_running() const {
    const LockOwner self = describe_this_process();
    if (host != self.host || pid_scope != self.pid_scope) return std::nullopt;
    if (const auto status = read_process_status(pid))
      return status->start_time == start_time && !status->is_exiting;
    if (kill(pid, 0) != 0 && errno == ESRCH) return false;
    return std::nullopt;  // /proc can hide other users' processes.
  }
};

/// Lists either the lock files or the other entries. A missing directory has neither.
std::vector<fs::path> list_lock_directory(const fs::path& directory, bool select_lock_files) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (const fs::path& path : fs::directory_iterator(directory, error)) {
    if (LockOwner::parse_file_name(path).has_value() == select_lock_files) paths.push_back(path);
  }
  std::error_code ignored_error;
  if (error && fs::is_directory(directory, ignored_error))
    throw Error(fmt::format("cannot read {}: {}", directory.native(), error.message()));
  return paths;
}

bool write_heartbeat(const fs::path& lock_file) {
  return utimensat(AT_FDCWD, lock_file.c_str(), nullptr, 0) == 0;
}

/// Returns nanoseconds since the epoch, or nothing if the file has been removed.
std::optional<std::int64_t> read_heartbeat(const fs::path& lock_file) {
  // Unlike stat, open bypasses the attribute cache of an NFS client.
  const File file(open(lock_file.c_str(), O_RDONLY | O_CLOEXEC), lock_file);
  struct stat status {};
  if (file.is_open() && fstat(file.get_descriptor(), &status) == 0)
    return status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec;
  if (errno != ENOENT && errno != ESTALE) throw_errno("read", lock_file.native());
  return std::nullopt;
}

/// Returns false as soon as the lock file is updated or removed.
bool wait_for_heartbeat_timeout(const fs::path& lock_file, std::int64_t last_heartbeat) {
  using std::chrono::nanoseconds;
  const nanoseconds age =
      std::chrono::system_clock::now().time_since_epoch() - nanoseconds(last_heartbeat);
  const auto duration =
      std::clamp<nanoseconds>(heartbeat_timeout - age, min_heartbeat_wait, heartbeat_timeout);
  // Counting polls excludes the time of a file server outage, which delays the owner as well.
  for (auto poll_count = duration / heartbeat_poll_interval; poll_count > 0; --poll_count) {
    std::this_thread::sleep_for(heartbeat_poll_interval);
    if (read_heartbeat(lock_file) != last_heartbeat) return false;
  }
  return true;
}

}  // namespace

DirectoryLock::DirectoryLock(fs::path directory, std::string conflict_message)
    : directory_(std::move(directory)), conflict_message_(std::move(conflict_message)) {
  check_available();
}

void DirectoryLock::check_available() {
  for (const fs::path& path : list_lock_directory(directory_, true)) {
    const auto owner = LockOwner::parse_file_name(path);
    const auto heartbeat = read_heartbeat(path);
    if (!owner || !heartbeat) continue;
    if (stale_locks_.contains(path) && stale_locks_[path] == *heartbeat) continue;
    const std::optional<bool> is_running = owner->query_is_running();
    if (is_running.has_value() ? *is_running : !wait_for_heartbeat_timeout(path, *heartbeat))
      throw Error(fmt::format("{} (process {} on {})", conflict_message_, owner->pid, owner->host));
    stale_locks_[path] = *heartbeat;
  }
}

void DirectoryLock::acquire() {
  FARO_CHECK(lock_file_.empty());
  constexpr int max_attempt_count = 20;
  const fs::path path = directory_ / LockOwner::describe_this_process().format_file_name();
  for (int attempt = 0; attempt < max_attempt_count; ++attempt) {
    check_available();
    for (const auto& [stale_path, heartbeat] : std::exchange(stale_locks_, {})) {
      if (unlink(stale_path.c_str()) != 0 && errno != ENOENT)
        throw_errno("remove the stale lock", stale_path.native());
    }
    if (try_create_lock_file(path)) {
      lock_file_ = path;
      return start_heartbeat();
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(std::random_device()() % 100));
  }
  throw Error(conflict_message_);
}

// Each process creates its file before it lists the others, so at most one sees only its own.
bool DirectoryLock::try_create_lock_file(const fs::path& path) const {
  std::error_code error;
  fs::create_directories(directory_, error);
  // A process that releases the lock may remove the directory between any two of these calls.
  if (error && error != std::errc::no_such_file_or_directory && error != std::errc::file_exists)
    throw Error(fmt::format("cannot create {}: {}", directory_.native(), error.message()));
  if (!File(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, default_file_mode), path)
           .is_open()) {
    if (errno == ENOENT || errno == ESTALE) return false;
    throw_errno("create a lock file in", directory_.native());
  }
  if (list_lock_directory(directory_, true) == std::vector{path}) return true;
  unlink(path.c_str());
  return false;
}

void DirectoryLock::start_heartbeat() {
  stop_heartbeat_ = {};
  heartbeat_thread_ = std::thread([this, stop = stop_heartbeat_.get_future()] {
    sigset_t all_signals;  // Signals must interrupt the system calls of the main thread.
    sigfillset(&all_signals);
    pthread_sigmask(SIG_BLOCK, &all_signals, nullptr);
    while (stop.wait_for(heartbeat_interval) == std::future_status::timeout)
      write_heartbeat(lock_file_);
  });
}

void DirectoryLock::release() noexcept {
  if (lock_file_.empty()) return;
  if (heartbeat_thread_.joinable()) {
    stop_heartbeat_.set_value();
    heartbeat_thread_.join();
  }
  unlink(lock_file_.c_str());
  lock_file_.clear();
  rmdir(directory_.c_str());
}

bool DirectoryLock::is_held() const { return !lock_file_.empty() && write_heartbeat(lock_file_); }

std::vector<fs::path> DirectoryLock::list_entries() const {
  return list_lock_directory(directory_, false);
}

}  // namespace faro
