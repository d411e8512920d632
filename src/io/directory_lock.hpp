#pragma once

#include <filesystem>
#include <future>
#include <map>
#include <thread>
#include <vector>

namespace faro {

/// Gives one process in a cluster exclusive use of a directory that belongs to Faro.
///
/// It uses no flock or fcntl lock, because those fail or are local to a node on many NFS, Lustre
/// and GPFS mounts. The owner creates a lock file whose name identifies its process, and a thread
/// updates that file's modification time as a heartbeat. The lock is stale if the owner was on this
/// host and has exited, or was on another host and its heartbeat has timed out. A suspended owner
/// can therefore lose the lock, and must call `is_held` before each irreversible step.
class DirectoryLock {
 public:
  /// Calls `check_available`, but does not acquire the lock. `directory` need not exist.
  DirectoryLock(std::filesystem::path directory, std::string conflict_message);
  DirectoryLock(const DirectoryLock&) = delete;
  DirectoryLock& operator=(const DirectoryLock&) = delete;
  ~DirectoryLock() { release(); }

  /// Throws an Error that starts with `conflict_message` if a running process holds the lock.
  /// Modifies nothing, but may wait for the heartbeat timeout.
  void check_available();
  /// Calls `check_available`, creates the directory if it is missing, and replaces stale locks.
  void acquire();
  /// Removes the lock file, and the directory if it is then empty. Does nothing before `acquire`.
  void release() noexcept;
  /// Queries the file system, so it is false once another process has replaced this lock.
  bool is_held() const;

  const std::filesystem::path& get_directory() const { return directory_; }
  /// The paths of the directory's entries, except lock files.
  std::vector<std::filesystem::path> list_entries() const;

 private:
  bool try_create_lock_file(const std::filesystem::path& path) const;
  void start_heartbeat();

  std::filesystem::path directory_;
  std::string conflict_message_;
  /// The last heartbeat of each lock file that was found stale, so that it is waited for only once.
  std::map<std::filesystem::path, std::int64_t> stale_locks_;
  std::filesystem::path lock_file_;  // Empty unless acquired.
  std::promise<void> stop_heartbeat_;
  std::thread heartbeat_thread_;
};

}  // namespace faro
