#pragma once

#include "engine/map_task.hpp"
#include "engine/running_task.hpp"

namespace faro {

/// Opens the splits of a rank's map tasks one after another, and connects them to the running task.
class TaskInput final : private detail::SplitContext {
 public:
  /// `skipped_count` is the number of bad records that this rank knows to be skipped.
  TaskInput(Communicator& communicator, const detail::Stage& stage, MapPlan& plan,
            InputOptions options, std::uint64_t skipped_count)
      : communicator_(communicator),
        stage_(stage),
        plan_(plan),
        options_(std::move(options)),
        skipped_count_(skipped_count) {}

  /// `running_task` must exist until `open_next_split` has returned null.
  void start_task(MapTask task, RunningTask& running_task);

  /// Closes the previous split. Returns null after the task's last range.
  detail::InputSplit* open_next_split();

 private:
  const InputOptions& get_options() const override { return options_; }
  void advance(std::uint64_t byte_count) override;
  void add_to_counter(std::string_view name, std::int64_t amount) override {
    running_task_->get_counter(name) += amount;
  }
  void skip_record(const std::string& message, std::string_view record) override;
  DecodedFile* get_decoded_file() override { return decoded_file_; }

  void close_split();

  /// Where the last split ended, and what it found out about the split that follows it.
  struct SplitEnd {
    std::size_t input_index = 0;
    std::uint32_t item_index = 0;
    std::uint64_t offset = 0;
    std::optional<std::uint64_t> next_record_offset;
  };

  Communicator& communicator_;
  const detail::Stage& stage_;
  MapPlan& plan_;
  InputOptions options_;
  std::uint64_t skipped_count_;
  RunningTask* running_task_ = nullptr;
  MapTask task_;
  std::size_t input_index_ = 0;
  std::size_t range_index_ = 0;
  DecodedFile* decoded_file_ = nullptr;
  std::unique_ptr<detail::InputSplit> split_;
  SplitEnd last_end_;
};

}  // namespace faro
