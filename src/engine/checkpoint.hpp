#pragma once

#include "comm/communicator.hpp"
#include "engine/task_result.hpp"
#include "io/directory_lock.hpp"
#include "util/file_cache.hpp"

namespace faro {

/// The saved work of one job, as named records on shared storage. A record is written atomically,
/// and its checksum is verified when it is read.
class Checkpoint {
 public:
  using Identity = std::map<std::string, std::string>;

  /// Collective. Opens or creates the checkpoint in `directory`. Rejects, and leaves intact, one
  /// with a different identity. `reducer_count` is used only for a new checkpoint.
  Checkpoint(Communicator& communicator, const std::string& directory, const Identity& identity,
             int reducer_count, std::function<void()> on_task_saved);

  const std::string& get_run_id() const { return manifest_.run_id; }
  int get_reducer_count() const { return manifest_.reducer_count; }
  bool is_resumed() const { return !manifest_.record_names.empty(); }
  /// Whether an earlier run saved this record.
  bool contains(const std::string& name) const;
  const std::vector<std::string>& get_record_names() const { return manifest_.record_names; }

  void save(const std::string& name, std::string_view contents) const;
  std::string load(const std::string& name) const;

  /// Hard-links, or else copies, the task's files from `staging_directory` to the checkpoint.
  void save_task(const std::string& name, TaskResult& result,
                 const std::string& staging_directory) const;
  /// The result's blocks stay in the checkpoint until they are read.
  TaskResult load_task(const std::string& name, const std::string& staging_directory) const;

  [[noreturn]] void throw_unusable(const std::string& reason) const;

  /// Call it on the root, after the result is committed. A failure is only a warning.
  void remove();

 private:
  struct Manifest {
    std::string run_id{};
    int reducer_count = 0;
    std::vector<std::string> record_names;  // Sorted.

    void serialize(auto& archive, unsigned /*version*/) {
      archive& run_id& reducer_count& record_names;
    }
  };

  Manifest open(const Identity& identity, int reducer_count);
  /// Returns whether it created `user_directory_`.
  bool create_and_lock();
  void initialize_checkpoint(const std::string& identity, bool created_directory) const;
  void check_same_identity(Identity saved_identity, Identity current_identity,
                           const std::vector<std::string>& names) const;
  std::string compute_record_checksum(std::string_view contents) const;
  std::string get_path(const std::string& name) const { return directory_ + '/' + name; }

  std::string user_directory_;
  std::string directory_;
  std::function<void()> on_task_saved_;
  std::optional<DirectoryLock> lock_;  // On the root.
  bool created_directory_ = false;
  Manifest manifest_;
  std::shared_ptr<FileCache> file_cache_ = std::make_shared<FileCache>();
};

}  // namespace faro
