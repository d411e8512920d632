// Opt-in: runs stages inside a host MPI program, from memory to memory or to files. Link MPI as
// well as Faro. docs/simulation.md is its manual.
#pragma once

#include <faro/config.hpp>
#include <faro/faro.hpp>

#include <mpi.h>

namespace faro {
namespace detail {

class SessionEngine;

/// The map-only job that copies a dataset to part files.
template <class K, class V>
struct DatasetCopyJob {
  static constexpr bool map_only = true;
  using Key = K;
  using Value = V;
};

}  // namespace detail

/// The totals over all ranks, by name.
using Counters = std::map<std::string, std::int64_t, std::less<>>;

/// An output directory, and how its files are written.
struct Destination {
  std::string directory;
  Format format = Format::text;
  std::string compression{};  ///< A codec of --compress, or empty.
  bool overwrite = false;
  bool hdf5_fixed_strings = false;
};

/// A stage's dataset, with its counters. It may outlive its session. Its members do not
/// communicate, so any subset of the ranks may call them.
template <class Key, class Value>
struct Result : Dataset<Key, Value> {
  Counters counters;

  /// Returns 0 if no task has used the counter.
  std::int64_t get_counter(std::string_view name) const {
    const auto found = counters.find(name);
    return found == counters.end() ? 0 : found->second;
  }

  /// The number of this rank's records.
  std::uint64_t get_local_count() const { return detail::get_local_record_count(*this->state); }

  /// Calls `visit(key, value)` for each of this rank's records, in order. The arguments have the
  /// types that `map` would receive, and are valid until `visit` returns.
  void for_each_local(auto&& visit) const {
    detail::read_dataset<Key, Value>(*detail::read_local_parts(*this->state), visit);
  }
};

/// Runs stages on the ranks of a communicator. Its constructors, `run`, `gather`, `write` and
/// `drive` are collective. If one fails on any rank, it throws the same faro::Error on all, and the
/// session and its earlier results remain usable. It may be destroyed after MPI_Finalize.
class Session {
 public:
  /// Uses a duplicate of `communicator`.
  explicit Session(MPI_Comm communicator, const Config& config = {});
  /// Uses MPI_COMM_WORLD. If necessary it initialises MPI, and finalises it at exit.
  explicit Session(const Config& config = {});
  /// For faro::run, which has more settings than Config.
  explicit Session(std::unique_ptr<detail::SessionEngine> engine);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  int get_rank() const;
  int get_rank_count() const;

  /// Runs one stage. Its records stay distributed, within the memory budget.
  template <class Job, class... Sources>
  auto run(const Job& job, const Sources&... sources) {
    Result<detail::OutputKeyOf<Job>, detail::OutputValueOf<Job>> result;
    drive([&](Flow& flow) { result.state = flow.run(job, sources...).state; });
    result.counters = get_last_counters();
    return result;
  }

  /// Returns all records of a small dataset, in order, on every rank.
  template <class Key, class Value>
  std::vector<std::pair<Key, Value>> gather(const Dataset<Key, Value>& dataset) {
    return flow_.collect(dataset);
  }

  /// `write(destination, dataset)` writes a dataset's records, `write(destination, grid, dataset)`
  /// writes them as a grid, and `write(destination, job, sources...)` writes a stage's output.
  /// Returns the stage's counters.
  template <class First, class... Sources>
  Counters write(const Destination& destination, const First& first, const Sources&... sources) {
    drive(destination, [&](Flow& flow) {
      if constexpr (sizeof...(Sources) == 0) {
        copy_dataset(flow, first);
      } else {
        flow.write(first, sources...);
      }
    });
    return get_last_counters();
  }

  /// Calls `function` as a job's `drive` is called. It may throw on any subset of the ranks, and
  /// must not catch the exceptions of the flow.
  void drive(const std::function<void(Flow&)>& function);
  /// The same, with an output directory that is committed when `function` returns.
  void drive(const Destination& destination, const std::function<void(Flow&)>& function);

  /// The one flow of this session. Outside `drive`, each of its operations fails as `run` does.
  Flow& get_flow() { return flow_; }

 private:
  template <class Key, class Value>
  static void copy_dataset(Flow& flow, const Dataset<Key, Value>& dataset) {
    flow.write(detail::DatasetCopyJob<Key, Value>{}, dataset);
  }

  Counters get_last_counters() const;

  std::unique_ptr<detail::SessionEngine> engine_;
  Flow flow_;
};

}  // namespace faro
