#include "api/session_engine.hpp"

#include <fmt/format.h>

#include <numeric>

#include "comm/collectives.hpp"
#include "comm/launcher.hpp"
#include "engine/per_rank_source.hpp"
#include "formats/hdf5/hdf5_format.hpp"
#include "storage/spill_file.hpp"
#include "util/strings.hpp"

namespace faro::detail {

SessionEngine::SessionEngine(std::shared_ptr<Communicator> communicator, JobConfig config,
                             JobDescription job, std::shared_ptr<SessionObserver> observer,
                             std::optional<Clock::time_point> start_time)
    : communicator_owner_(std::move(communicator)),
      communicator_(*communicator_owner_),
      config_(std::move(config)),
      job_(std::move(job)),
      observer_(std::move(observer)),
      start_time_(start_time) {
  throw_if_failed(communicator_.supervise([&] {
    create_block_store();
    // The log decides whether ranks gather a report, so all must agree on having one.
    if (!communicator_.all_reduce_and(!config_.log) && !config_.log)
      config_.log = [](const std::string& /*message*/) {};
  }));
  if (config_.get_stop_reason) communicator_.set_stop_condition(config_.get_stop_reason);
}

void SessionEngine::create_block_store() {
  const MemoryBudget local_budget = config_.memory
                                        ? MemoryBudget{*config_.memory, config_.names.memory}
                                        : get_default_budget(communicator_.count_node_processes());
  // All ranks use the smallest budget, since they pass blocks and records to each other.
  const std::size_t total = communicator_.all_reduce_min(local_budget.total);
  budget_ = {total, total == local_budget.total ? local_budget.origin
                                                : "the smallest of the nodes' limits"};
  if (total < MemoryBudget::min_total) {
    throw Error(fmt::format("{} per rank is too little memory to run in ({}); the minimum is {}",
                            format_bytes(total), budget_.origin,
                            format_bytes(MemoryBudget::min_total)));
  }
  budget_.block_size = std::min(config_.block_size.value_or(budget_.block_size), total / 32);

  // An unusable scratch directory fails now, and not at the first spill.
  if (!config_.scratch_directory.empty()) open_spill_file(config_.scratch_directory, "");
  store_ = std::make_shared<BlockStore>(
      budget_,
      [this] {
        return open_spill_file(config_.scratch_directory,
                               get_fallback_spill_directory(run_->get_staging_directory()));
      },
      [this] { communicator_.poll(); });
}

void SessionEngine::run_job(const std::function<void(JobConfig&)>& configure,
                            const std::function<void()>& drive) {
  if (run_) throw UsageError("a call with a faro::Destination cannot be inside Session::drive");
  std::optional<ScopedMcaDefaults> mpi_io_settings;
  const RunStatus status = communicator_.supervise([&] {
    // The abort timeout of a failed rank must not include the host's work before this call.
    communicator_.barrier_or_throw();
    JobConfig config = config_;
    configure(config);
    const std::size_t hash =
        std::hash<std::string>()(config.output_directory + '\0' + config.format);
    if (communicator_.all_reduce_sum(hash) != hash * static_cast<unsigned>(communicator_.size()))
      throw UsageError(
          "the ranks differ in their output directory or format; all must make the same call");
    if (!config.output_directory.empty()) mpi_io_settings.emplace();
    run_.emplace(communicator_, std::move(config), job_, *observer_, budget_, store_,
                 std::exchange(start_time_, {}).value_or(Clock::now()));
    run_->execute(drive);
  });
  run_.reset();  // It removes uncommitted files, so it must outlive every rank's writes.
  // No rank returns until the root has cleaned up and unlocked the output directory.
  if (mpi_io_settings) communicator_.supervise([] {});
  is_in_stage_ = false;
  restore_hdf5_error_handler();
  if (status.exit_status != exit_success) last_counters_.clear();
  throw_if_failed(status);
}

void SessionEngine::run_supervised(const std::function<void()>& operation) {
  if (is_in_stage_) throw UsageError("a mapper or reducer cannot call its own session or flow");
  if (run_) return operation();
  run_job([](JobConfig& /*config*/) {}, operation);
}

void SessionEngine::check_dataset(const DatasetState* dataset) const {
  if (dataset != nullptr && dataset->store != store_)
    throw UsageError("the dataset belongs to another session");
}

EngineSettings SessionEngine::get_settings() const {
  const JobConfig& config = run_ ? run_->get_config() : config_;
  EngineSettings settings{config.input, config.format, communicator_.size()};
  settings.input.record_limit = budget_.get_record_limit();
  return settings;
}

void SessionEngine::declare_source(std::shared_ptr<const Source> source) {
  Stage stage;
  stage.inputs.push_back({std::move(source), nullptr});
  observer_->on_stage_start(stage);
}

DatasetPointer SessionEngine::run_stage(const Stage& stage) {
  return call_supervised([&] {
    for (const Stage::Input& input : stage.inputs) check_dataset(input.source->get_dataset());
    check_dataset(stage.beside.get());
    is_in_stage_ = true;
    DatasetPointer dataset = run_->run_stage(stage);
    is_in_stage_ = false;
    last_counters_ = run_->get_last_counters();
    return dataset;
  });
}

DatasetPointer SessionEngine::stabilize(const DatasetPointer& dataset) {
  return call_supervised([&] {
    check_dataset(dataset.get());
    return stabilize_dataset(communicator_, dataset);
  });
}

std::shared_ptr<const Source> SessionEngine::make_local_source(std::uint64_t local_bytes) {
  return call_supervised([&] {
    if (!config_.checkpoint_directory.empty())
      throw UsageError(
          "a faro::LocalRange or make_table cannot be the input of a job with a checkpoint");
    std::vector<std::uint64_t> sizes(static_cast<std::size_t>(communicator_.size()));
    sizes[static_cast<std::size_t>(communicator_.rank())] = local_bytes;
    return make_per_rank_source(communicator_.all_reduce_sum(sizes));
  });
}

std::unique_ptr<BlockSource> SessionEngine::collect(const DatasetState& dataset) {
  return call_supervised([&] { return copy_to_all_ranks(dataset); });
}

std::unique_ptr<BlockSource> SessionEngine::copy_to_all_ranks(const DatasetState& dataset) {
  check_dataset(&dataset);
  const std::uint64_t size = std::reduce(dataset.part_sizes.begin(), dataset.part_sizes.end());
  if (size > budget_.get_record_limit()) {
    throw Error(
        fmt::format("flow.collect is for small results, but this dataset has {}; the limit is {}",
                    format_bytes(size), format_bytes(budget_.get_record_limit())));
  }
  std::map<int, std::string> parts;
  for (const auto& [index, blocks] : dataset.local_parts) {
    BlockReader reader(blocks);
    for (const std::string_view block : BlockRange(reader)) parts[index] += block;
  }
  for (auto& remote_parts : all_gather(communicator_, parts)) parts.merge(remote_parts);
  Blocks blocks;
  for (const auto& [index, entries] : parts) store_->append(blocks, entries);
  return std::make_unique<BlockReader>(std::move(blocks));
}

std::string SessionEngine::run_once(const std::function<std::string()>& compute) {
  return call_supervised([&] { return communicator_.broadcast(compute); });
}

void SessionEngine::set_attribute(OutputAttribute attribute) {
  if (!run_) throw UsageError("set_attribute must be called inside Session::drive");
  run_->set_attribute(std::move(attribute));
}

void SessionEngine::note(const std::string& message) {
  if (communicator_.is_root() && config_.log) config_.log(message);
}

void SessionEngine::print(std::string_view text) {
  run_supervised([&] {
    if (communicator_.is_root()) observer_->on_print(text);
    communicator_.barrier_or_throw();  // A later failure must not end the root before it prints.
  });
}

}  // namespace faro::detail
