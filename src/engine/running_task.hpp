#pragma once

#include "comm/communicator.hpp"
#include "engine/block_sink.hpp"
#include "engine/stage_plan.hpp"
#include "engine/task_outputs.hpp"
#include "engine/task_result.hpp"

namespace faro {

enum class TaskKind { map, reduce };

/// The engine's side of one reduce task, or of one batch of map tasks.
class RunningTask final : public detail::Task {
 public:
  RunningTask(Communicator& communicator, const MemoryBudget& budget, BlockStore& store,
              const JobConfig& config, const std::string& staging_directory, const StagePlan& plan,
              TaskKind kind, std::string file_number);

  // Before the task runs, the caller sets its input and its output.
  void set_map_input(std::function<detail::InputSplit*()> open_next,
                     std::function<bool()> start_next) {
    open_next_split_ = std::move(open_next);
    start_next_task_ = std::move(start_next);
  }
  void set_partition(std::unique_ptr<BlockSource> entries, std::unique_ptr<BlockSource> beside);
  void set_output(Sink& sink) { output_ = &sink; }
  void open_stage_output();

  /// Counts a skipped record, and copies it to the log.
  void log_skipped_record(std::string_view message, std::string_view record);
  TaskResult finish();

  Sink& get_output() override { return *output_; }
  Sink& get_named_output(std::string_view name, const RecordType& type,
                         std::optional<Format> format) override {
    return outputs_.get_named_output(name, type, format);
  }
  detail::GridOutput get_grid_output(std::string_view name, const Schema& element,
                                     const GridIndex& shape, std::string_view fill_value) override {
    return outputs_.get_grid_output(name, element, shape, fill_value);
  }
  void set_attribute(detail::OutputAttribute attribute) override {
    outputs_.set_attribute(std::move(attribute));
  }
  std::int64_t& get_counter(std::string_view name) override;
  std::unique_ptr<detail::BlockList> make_block_list() override;
  void poll() override { communicator_.poll(); }
  detail::InputSplit* open_next_split() override { return open_next_split_(); }
  bool start_next_task() override { return start_next_task_(); }
  std::uint32_t poll_between_records(std::uint32_t interval) override;
  BlockSource& get_partition() override { return *partition_; }
  BlockSource& get_beside_partition() override { return *beside_partition_; }

 private:
  Communicator& communicator_;
  const MemoryBudget& budget_;
  BlockStore& store_;
  const StagePlan& plan_;
  TaskKind kind_;
  std::string file_number_;
  bool has_output_directory_;
  TaskResult result_;
  TaskOutputs outputs_;
  std::optional<BlockSink> dataset_sink_;
  Sink* output_ = nullptr;
  Sink* skipped_log_ = nullptr;
  std::function<detail::InputSplit*()> open_next_split_;
  std::function<bool()> start_next_task_;
  Clock::time_point last_record_poll_time_ = Clock::now();
  std::unique_ptr<BlockSource> partition_;
  std::unique_ptr<BlockSource> beside_partition_;
};

}  // namespace faro
