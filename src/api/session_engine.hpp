#pragma once

#include "api/job_run.hpp"

namespace faro::detail {

/// The state of a Session that outlives its calls. A collective member that is called outside a job
/// runs as a job of its own, so that it fails with the same exception on every rank.
class SessionEngine final : public Engine {
 public:
  /// Collective. The first job's report measures time from `start_time`.
  SessionEngine(std::shared_ptr<Communicator> communicator, JobConfig config, JobDescription job,
                std::shared_ptr<SessionObserver> observer = std::make_shared<SessionObserver>(),
                std::optional<Clock::time_point> start_time = {});

  Communicator& get_communicator() const { return communicator_; }
  const Counters& get_last_counters() const { return last_counters_; }

  /// Collective: calls `drive` in a new job. `configure` changes that job's copy of the settings.
  void run_job(const std::function<void(JobConfig&)>& configure,
               const std::function<void()>& drive);
  /// Collective: calls `operation` in the current job, or else in a new one.
  void run_supervised(const std::function<void()>& operation);

  const std::vector<std::string>& get_arguments() const override { return job_.arguments; }
  bool has_output() const override { return run_ && !run_->get_staging_directory().empty(); }
  EngineSettings get_settings() const override;
  void declare_source(std::shared_ptr<const Source> source) override;
  DatasetPointer run_stage(const Stage& stage) override;
  bool is_partitioned(const DatasetState& dataset) const override {
    return dataset.partitioning.has_value();
  }
  DatasetPointer stabilize(const DatasetPointer& dataset) override;
  std::shared_ptr<const Source> make_local_source(std::uint64_t local_bytes) override;
  std::unique_ptr<BlockSource> collect(const DatasetState& dataset) override;
  std::int64_t get_last_counter(std::string_view name) const override {
    return get_counter(last_counters_, name);
  }
  std::string run_once(const std::function<std::string()>& compute) override;
  void set_attribute(OutputAttribute attribute) override;
  void note(const std::string& message) override;
  void print(std::string_view text) override;

 private:
  template <class Compute>
  std::invoke_result_t<Compute> call_supervised(const Compute& compute) {
    std::invoke_result_t<Compute> result;
    run_supervised([&] { result = compute(); });
    return result;
  }

  void create_block_store();
  void check_dataset(const DatasetState* dataset) const;
  std::unique_ptr<BlockSource> copy_to_all_ranks(const DatasetState& dataset);

  std::shared_ptr<Communicator> communicator_owner_;
  Communicator& communicator_;
  JobConfig config_;
  JobDescription job_;
  std::shared_ptr<SessionObserver> observer_;
  std::optional<Clock::time_point> start_time_;
  MemoryBudget budget_;
  std::shared_ptr<BlockStore> store_;
  std::optional<JobRun> run_;
  bool is_in_stage_ = false;
  Counters last_counters_;
};

}  // namespace faro::detail
