#pragma once

#include <faro/detail/job/stage_builder.hpp>

namespace faro {

/// Runs stages, for a job's `void drive(faro::Flow&)`. Every rank runs `drive` and sees the same
/// results, so all take the same branches. A job without `drive` is
/// `flow.write(job, flow.inputs())`.
class Flow {
 public:
  explicit Flow(detail::Engine& engine) : engine_(engine) {}

  /// The command line's positional arguments, as strings and as input files.
  const std::vector<std::string>& arguments() const { return engine_.get_arguments(); }
  Files inputs() const { return {arguments()}; }
  /// Whether -o was given. It always is, unless the job sets `needs_output` to false.
  bool has_output() const { return engine_.has_output(); }

  /// Runs a stage and keeps its output for later stages.
  template <class Job, class... Sources>
  auto run(const Job& job, const Sources&... sources) {
    using namespace detail;
    return Dataset<OutputKeyOf<Job>, OutputValueOf<Job>>{
        StageBuilder<Job, Target::dataset>(engine_, job).run(sources...)};
  }

  /// Runs the one stage that writes the job's part files.
  template <class Job, class... Sources>
  requires(!detail::is_specialization_of<Job, Grid>) void write(const Job& job,
                                                                const Sources&... sources) {
    detail::StageBuilder<Job, detail::Target::files>(engine_, job).run(sources...);
  }

  /// Runs a stage that writes a dataset of cells and their values to `grid`.
  template <class T, class Cell, class Value>
  void write(const Grid<T>& grid, const Dataset<Cell, Value>& cells) {
    using Job = detail::GridCopyJob<T>;
    run(Job{grid}, cells, mapped_by(typename Job::CreatingMapper{grid}, Numbers{1}));
  }

  /// Sets an attribute of the group or dataset at `object_path` in result.h5, if the job writes
  /// that file. If there is no such object, a group is created.
  void set_attribute(std::string object_path, std::string name, AttributeValue value) {
    engine_.set_attribute({std::move(object_path), std::move(name), std::move(value)});
  }

  /// Returns all records of a small dataset, in order, on every rank.
  template <class Key, class Value>
  std::vector<std::pair<Key, Value>> collect(const Dataset<Key, Value>& dataset) {
    std::vector<std::pair<Key, Value>> records;
    detail::read_dataset<Key, Value>(*engine_.collect(*dataset.state), [&](auto& key, auto& value) {
      records.emplace_back(detail::convert_to<Key>(key), detail::convert_to<Value>(value));
    });
    return records;
  }

  /// A counter's total over all ranks in the last stage.
  std::int64_t counter(std::string_view name) const { return engine_.get_last_counter(name); }

  /// Runs `compute` on one rank, for example to inspect files, and returns its result on all.
  std::string once(const std::function<std::string()>& compute) {
    return engine_.run_once(compute);
  }

  /// Prints to standard output, once.
  void print(std::string_view text) { engine_.print(text); }
  /// Prints `message` to standard error, once, unless --quiet is given.
  void note(const std::string& message) { engine_.note(message); }

  /// For libraries that build their own stages, as faro/table.hpp does.
  detail::Engine& get_engine() const { return engine_; }

 private:
  detail::Engine& engine_;
};

}  // namespace faro
