#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "comm/backoff.hpp"
#include "comm/topology.hpp"
#include "util/detail_names.hpp"
#include "util/exit_status.hpp"

namespace faro {

/// The ranks of a job. All communication between them uses this class.
///
/// Each collective starts with `barrier_or_throw`, where a failed rank reports its error instead.
/// No rank therefore blocks in a collective that another will not enter, and all ranks end with the
/// same status.
class Communicator {
 public:
  /// Duplicates a host program's communicator, given by its Fortran handle, or else MPI_COMM_WORLD.
  /// If that requires initialising MPI, it is finalised when the process exits.
  explicit Communicator(std::optional<int> host_communicator);
  ~Communicator();

  int rank() const { return rank_; }
  int size() const { return size_; }
  bool is_root() const { return rank_ == 0; }
  static std::string get_library_version();
  static bool is_mpi_finalized();
  /// The Fortran handle of the communicator, for parallel HDF5.
  int get_fortran_handle() const;

  /// Runs `work`, and returns the same status on every rank. If a rank does not respond within
  /// `abort_timeout_seconds` of a failure, this prints the error and aborts the job. On return no
  /// message is pending, so the communicator can be used again or destroyed without communication.
  RunStatus supervise(const std::function<void()>& work);

  /// Throws if any rank has failed or requested a stop. The exception is not a std::exception, so
  /// jobs do not catch it. Long operations call this about once per block.
  void poll();
  /// Processes progress and cancellation messages without throwing, so wait loops can call it.
  void poll_no_throw();
  /// `callback` is called during polls, at most once every few milliseconds.
  void set_poll_callback(std::function<void()> callback);
  /// `get_reason` is called at each poll. If it returns a reason, all ranks stop, resumably.
  void set_stop_condition(std::function<std::optional<std::string>()> get_reason);

  /// Set while another library's collectives are in progress. MPI cannot be finalised after a
  /// failure in one of them, so the job then ends with MPI_Abort.
  void set_foreign_collectives(bool is_in_progress);

  // Progress reporting. Only the root has the sum over all ranks.
  void start_phase();
  void advance(std::uint64_t amount);
  std::uint64_t get_progress() const;
  double get_wait_seconds() const;

  // Collectives. comm/collectives.hpp has typed wrappers for those that take bytes.
  void barrier_or_throw();
  /// The groups of ranks that share memory. Only the first call communicates.
  const Topology& get_topology();
  /// The MPI processes on this node, including those outside this communicator if that is known.
  int count_node_processes();
  /// Calls `make_payload` on the root, and returns its result on every rank.
  std::string broadcast(const std::function<std::string()>& make_payload);
  /// Returns an empty vector on ranks other than the root.
  std::vector<std::string> gather(const std::string& local_value);
  std::vector<std::string> all_gather(const std::string& local_value);
  std::vector<std::uint64_t> all_reduce_sum(const std::vector<std::uint64_t>& local_values);
  std::uint64_t all_reduce_sum(std::uint64_t local_value) {
    return all_reduce_sum(std::vector{local_value}).front();
  }
  std::uint64_t all_reduce_min(std::uint64_t local_value);
  bool all_reduce_and(bool local_value) { return all_reduce_min(local_value ? 1 : 0) == 1; }

  /// Sends `header` and `body` as one message.
  using Send = std::function<void(int destination, std::string_view header, std::string_view body)>;
  /// A sparse all-to-all of any volume. `send_all` sends any number of messages, while `receive` is
  /// called for each incoming one. About `window_bytes` are in flight per rank. With a
  /// `topology`, messages take its two-level routes.
  void all_to_all(std::size_t window_bytes, const std::function<void(const Send&)>& send_all,
                  const std::function<void(std::string_view)>& receive,
                  const std::optional<Topology>& topology = std::nullopt);

  // The channel carries point-to-point messages between ranks that are busy with other work.

  /// Collective. About `window_bytes` may be in flight in each direction.
  void open_channel(std::size_t window_bytes);
  /// Collective. Messages that have not been received are discarded.
  void close_channel();
  /// `service` is called by each `poll`, and may throw. An empty function removes it.
  void set_channel_service(std::function<void()> service);
  /// Never blocks. A sender of bulk data first checks `has_channel_capacity`.
  void send_on_channel(int destination, std::string_view header, std::string_view body);
  bool has_channel_capacity() const;
  void receive_on_channel(const std::function<void(int source, std::string_view)>& receive);

  /// Sleeps briefly, and adds the duration to the wait time.
  void pause(Backoff& backoff);

 private:
  struct State;

  RunStatus run_and_reduce_status(const std::function<void()>& work);
  RunStatus reduce_status(const RunStatus& local_status);
  /// Collective: discards all pending messages, and any cancellation.
  void drain_messages();
  /// `Transport` is Mailbox or TwoLevelRouter.
  template <class Transport>
  void run_all_to_all(Transport& transport, const std::function<void(const Send&)>& send_all,
                      const std::function<void(std::string_view)>& receive);

  std::unique_ptr<State> state_;
  int rank_;
  int size_;
};

}  // namespace faro
