#pragma once

#include "engine/checkpoint.hpp"
#include "engine/running_task.hpp"

namespace faro {

/// Creates one stage's tasks on one rank, saves and loads their results, and collects their
/// counters and outputs.
class TaskExecutor {
 public:
  using MakeTask = std::function<std::unique_ptr<RunningTask>(TaskKind, std::string file_number)>;

  Counters counters;
  Outputs outputs;

  /// `checkpoint` may be null.
  TaskExecutor(Checkpoint* checkpoint, std::string staging_directory, MakeTask make_task)
      : checkpoint_(checkpoint),
        staging_directory_(std::move(staging_directory)),
        make_task_(std::move(make_task)) {}

  /// `file_number` ends the names of the task's files.
  std::unique_ptr<RunningTask> make_task(TaskKind kind, std::string file_number) const {
    return make_task_(kind, std::move(file_number));
  }

  bool has_checkpoint() const { return checkpoint_ != nullptr; }
  bool is_checkpointed(const std::string& key) const {
    return checkpoint_ != nullptr && checkpoint_->contains(key);
  }

  /// Both of these move the result's outputs to `outputs`.
  TaskResult load_result(const std::string& key) {
    return collect_result(checkpoint_->load_task(key, staging_directory_));
  }
  TaskResult save_result(const std::string& key, TaskResult result) {
    if (checkpoint_ != nullptr) checkpoint_->save_task(key, result, staging_directory_);
    return collect_result(std::move(result));
  }

 private:
  TaskResult collect_result(TaskResult result) {
    add_counters(counters, result.counters);
    outputs.append(std::move(result.outputs));
    return result;
  }

  Checkpoint* checkpoint_;
  std::string staging_directory_;
  MakeTask make_task_;
};

}  // namespace faro
