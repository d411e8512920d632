#include "engine/running_task.hpp"

#include <fmt/format.h>

#include "engine/dataset.hpp"

namespace faro {
namespace {

class StoredBlockList final : public detail::BlockList {
 public:
  explicit StoredBlockList(BlockStore& store) : store_(store) {}

  void append(std::string_view block) override { store_.append(blocks_, block); }
  std::unique_ptr<BlockSource> read() const override {
    return std::make_unique<BlockReader>(blocks_);
  }

 private:
  BlockStore& store_;
  Blocks blocks_;
};

}  // namespace

RunningTask::RunningTask(Communicator& communicator, const MemoryBudget& budget, BlockStore& store,
                         const JobConfig& config, const std::string& staging_directory,
                         const StagePlan& plan, TaskKind kind, std::string file_number)
    : communicator_(communicator),
      budget_(budget),
      store_(store),
      plan_(plan),
      kind_(kind),
      file_number_(std::move(file_number)),
      has_output_directory_(!staging_directory.empty()),
      outputs_(config, {staging_directory, "", "", config.codec, true, [this] { poll(); }}, store,
               budget.get_output_buffer_bytes(),
               fmt::format("-{}-{}", kind == TaskKind::map ? 'm' : 'r', file_number_)) {
  partition_count = plan.partition_count;
  partitioner = plan.partitioner;
  combine_memory_bytes = budget.get_combining_table_bytes();
  record_limit = budget.get_record_limit();
  block_size = budget.get_flush_threshold();
}

void RunningTask::set_partition(std::unique_ptr<BlockSource> entries,
                                std::unique_ptr<BlockSource> beside) {
  partition_ = report_progress(std::move(entries), [this](std::uint64_t size) {
    communicator_.advance(size);
    poll();
  });
  beside_partition_ = std::move(beside);
}

std::uint32_t RunningTask::poll_between_records(std::uint32_t interval) {
  constexpr std::uint32_t max_interval = 1024;
  const Clock::time_point now = Clock::now();
  if (now - std::exchange(last_record_poll_time_, now) < std::chrono::microseconds(500))
    return std::min(2 * interval, max_interval);
  poll();
  return std::max(interval / 2, 1U);
}

void RunningTask::open_stage_output() {
  const detail::Stage& stage = plan_.stage;
  if (stage.output == nullptr) {
    result_.runs.resize(1);
    output_ = &dataset_sink_.emplace(
        budget_, [this](std::string_view block) { store_.append(result_.runs.back(), block); });
  } else {
    const char* infix = stage.old_api_names ? "" : (kind_ == TaskKind::map ? "m-" : "r-");
    output_ = &outputs_.open_part(fmt::format("part-{}{}", infix, file_number_), *stage.output,
                                  stage.output_layout, stage.lazy_output);
  }
}

std::int64_t& RunningTask::get_counter(std::string_view name) {
  const auto found = result_.counters.find(name);
  if (found != result_.counters.end()) return found->second;
  constexpr std::size_t max_counter_count = 100'000;
  if (result_.counters.size() == max_counter_count)
    throw Error(fmt::format("a task has more than {} counters", max_counter_count));
  return result_.counters[std::string(name)];
}

std::unique_ptr<detail::BlockList> RunningTask::make_block_list() {
  return std::make_unique<StoredBlockList>(store_);
}

void RunningTask::log_skipped_record(std::string_view message, std::string_view record) {
  ++get_counter(skipped_records_counter);
  if (!has_output_directory_) return;
  if (skipped_log_ == nullptr) {
    skipped_log_ = &outputs_.open_log(plan_.index == 0 ? "skipped"
                                                       : fmt::format("skipped{}", plan_.index + 1));
  }
  Printer(skipped_log_->bytes) << message << '\t' << record << '\n';
  skipped_log_->end_record();
}

TaskResult RunningTask::finish() {
  const auto add_to_counter = [&](std::string_view name, std::uint64_t amount) {
    get_counter(name) += static_cast<std::int64_t>(amount);
  };
  if (kind_ == TaskKind::map) {
    add_to_counter("map input records", metrics.input_records);
    add_to_counter(map_output_counter, metrics.output_records);
    if (metrics.has_left_pairwise_fold) add_to_counter(pairwise_fallback_counter, 1);
  } else {
    add_to_counter(reduce_input_counter, metrics.input_records);
    add_to_counter(reduce_output_counter, output_->record_count);
    if (metrics.input_groups > 0) add_to_counter("reduce input groups", metrics.input_groups);
  }
  if (dataset_sink_) dataset_sink_->flush();
  result_.outputs = outputs_.finish();
  result_.preserves_keys = preserves_keys;
  return std::move(result_);
}

}  // namespace faro
