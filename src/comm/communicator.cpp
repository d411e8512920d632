#include "comm/communicator.hpp"

#include <faro/detail/util/errors.hpp>

#include <fmt/format.h>

#include <atomic>
#include <boost/mpi/collectives.hpp>
#include <boost/mpi/communicator.hpp>
#include <boost/serialization/string.hpp>

#include "comm/failure_monitor.hpp"
#include "comm/launcher.hpp"
#include "comm/two_level_router.hpp"

namespace faro {
namespace {

namespace mpi = boost::mpi;

enum Tag : int { monitor_tag = 1, data_tag = 2, channel_tag = 3, first_router_tag = 4 };

/// How long a failed rank waits for the others before it aborts the job.
constexpr double abort_timeout_seconds = 5;

/// Unwinds a rank that has received a cancellation. A failure status takes precedence over it.
struct Cancellation {
  std::string reason;
};
/// Unwinds a rank that has received the job's final status in barrier_or_throw.
struct Termination {
  RunStatus status;
};

std::atomic<int> supervised_call_count = 0;  // Of calls of `supervise` that are in progress.

/// Returns false if a rank has not arrived in time.
bool wait_at_barrier(MPI_Comm communicator, double timeout_seconds) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(communicator, &request);
  for (Backoff backoff; !is_complete(request); backoff.pause()) {
    if (backoff.get_elapsed_seconds() > timeout_seconds) return false;
  }
  return true;
}

MPI_Comm exit_communicator = MPI_COMM_NULL;

/// Without MPI_Finalize, the launcher ends the other ranks. With it, a process that fails alone
/// would wait for ranks that are waiting for it.
void finalize_mpi_at_exit(int exit_status, void* /*argument*/) {
  if (supervised_call_count > 0 || Communicator::is_mpi_finalized()) return;
  std::fflush(nullptr);  // Afterwards, another rank's exit status can end this process.
  const double timeout_seconds =
      exit_status == 0 ? std::numeric_limits<double>::infinity() : abort_timeout_seconds;
  if (wait_at_barrier(exit_communicator, timeout_seconds)) MPI_Finalize();
}

MPI_Comm get_world_communicator() {
  if (Communicator::is_mpi_finalized()) throw Error("MPI has already been finalised");
  int is_initialized = 0;
  MPI_Initialized(&is_initialized);
  if (is_initialized == 0) {
    ScopedMcaDefaults defaults;
    defaults.select_transports();
    MPI_Init(nullptr, nullptr);
    disable_launcher_send_delay();
    MPI_Comm_dup(MPI_COMM_WORLD, &exit_communicator);
    on_exit(finalize_mpi_at_exit, nullptr);
  }
  return MPI_COMM_WORLD;
}

RunStatus get_current_exception_status() {
  try {
    throw;
  } catch (const Cancellation& cancellation) {
    return {exit_stopped, cancellation.reason};
  } catch (const UsageError& error) {
    return {exit_usage, error.what()};
  } catch (const std::bad_alloc&) {
    return {exit_failure, "out of memory; try a smaller --memory"};
  } catch (const std::exception& error) {
    return {exit_failure, error.what()};
  } catch (...) {
    return {exit_failure, "the job threw an exception that is not derived from std::exception"};
  }
}

}  // namespace

struct Communicator::State {
  mpi::communicator comm;
  std::optional<FailureMonitor> monitor;
  std::function<void()> poll_callback = [] {};
  std::function<std::optional<std::string>()> get_stop_reason = [] { return std::nullopt; };
  std::optional<Topology> topology;
  std::optional<Mailbox> channel;
  std::function<void()> channel_service;
  Clock::duration wait_time{};
  bool in_foreign_collective = false;
  bool is_drained = true;

  explicit State(std::optional<int> host_handle)
      : comm(host_handle ? MPI_Comm_f2c(*host_handle) : get_world_communicator(),
             mpi::comm_duplicate),
        monitor(std::in_place, comm, monitor_tag, comm.rank(), comm.size()) {
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_ARE_FATAL);  // No return codes to check.
  }
};

Communicator::Communicator(std::optional<int> host_communicator)
    : state_(std::make_unique<State>(host_communicator)),
      rank_(state_->comm.rank()),
      size_(state_->comm.size()) {}

Communicator::~Communicator() {
  if (is_mpi_finalized()) return;
  if (!state_->is_drained) drain_messages();
  if (!state_->in_foreign_collective) return;
  wait_at_barrier(state_->comm, abort_timeout_seconds);  // The root must first print the error.
  MPI_Abort(state_->comm, exit_failure);
}

bool Communicator::is_mpi_finalized() {
  int is_finalized = 0;
  MPI_Finalized(&is_finalized);
  return is_finalized != 0;
}

void Communicator::drain_messages() {
  state_->channel_service = nullptr;
  if (state_->channel) state_->channel->drain();  // Still open on every rank after a failure.
  state_->channel.reset();
  state_->monitor->close();
  state_->monitor.emplace(state_->comm, monitor_tag, rank_, size_);
  state_->is_drained = true;
}

int Communicator::count_node_processes() {
  const int rank_count = get_topology().get_node_size(rank_);
  // Ranks outside this communicator do not take part, so only the launcher knows their number.
  const int world_size = mpi::communicator().size();
  if (size_ == world_size) return rank_count;
  return std::max(rank_count, std::min(get_launcher_node_size(), world_size));
}

const Topology& Communicator::get_topology() {
  if (state_->topology) return *state_->topology;
  barrier_or_throw();
  MPI_Comm node_comm = MPI_COMM_NULL;
  MPI_Comm_split_type(state_->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node_comm);
  int node_id = rank_;
  mpi::broadcast(mpi::communicator(node_comm, mpi::comm_take_ownership), node_id, 0);
  std::vector<int> node_ids;
  mpi::all_gather(state_->comm, node_id, node_ids);
  return state_->topology.emplace(node_ids);
}

std::string Communicator::get_library_version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> version{};
  int length = 0;
  MPI_Get_library_version(version.data(), &length);
  return version.data();
}

int Communicator::get_fortran_handle() const { return MPI_Comm_c2f(state_->comm); }

RunStatus Communicator::supervise(const std::function<void()>& work) {
  ++supervised_call_count;
  RunStatus status = run_and_reduce_status(work);
  drain_messages();
  --supervised_call_count;
  return status;
}

RunStatus Communicator::run_and_reduce_status(const std::function<void()>& work) {
  RunStatus local_status;
  try {
    work();
  } catch (const Termination& termination) {
    set_poll_callback([] {});
    return termination.status;
  } catch (...) {
    local_status = get_current_exception_status();
    if (local_status.exit_status == exit_failure && size_ > 1)
      local_status.message += fmt::format(" (rank {})", rank_);
    state_->monitor->broadcast_cancellation("a failure");
  }
  set_poll_callback([] {});
  return reduce_status(local_status);
}

RunStatus Communicator::reduce_status(const RunStatus& local_status) {
  state_->is_drained = false;
  // Selects the most severe status, and the message of the lowest rank that has it.
  struct {
    int status, rank;
  } reduced{local_status.exit_status == exit_success ? std::numeric_limits<int>::max()
                                                     : local_status.exit_status,
            rank_};
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, &reduced, 1, MPI_2INT, MPI_MINLOC, state_->comm, &request);
  const bool has_failed =
      local_status.exit_status == exit_failure || local_status.exit_status == exit_usage;
  for (Backoff backoff; !is_complete(request); state_->wait_time += backoff.pause()) {
    poll_no_throw();
    // Higher ranks wait longer, so that one message is printed even if many have failed.
    if (has_failed && backoff.get_elapsed_seconds() > abort_timeout_seconds + 2.0 * rank_ / size_) {
      log_message("error: " + local_status.message);
      MPI_Abort(state_->comm, local_status.exit_status);
    }
  }
  if (reduced.status == std::numeric_limits<int>::max()) return {};
  RunStatus global_status{static_cast<ExitStatus>(reduced.status), local_status.message};
  mpi::broadcast(state_->comm, global_status.message, reduced.rank);
  return global_status;
}

void Communicator::poll_no_throw() {
  if (const auto reason = state_->get_stop_reason())
    state_->monitor->broadcast_cancellation(*reason);
  if (state_->monitor->poll()) state_->poll_callback();
}

void Communicator::poll() {
  poll_no_throw();
  if (const auto& reason = state_->monitor->get_cancellation_reason()) throw Cancellation{*reason};
  if (state_->channel_service) state_->channel_service();
}

void Communicator::open_channel(std::size_t window_bytes) {
  barrier_or_throw();
  state_->channel.emplace(state_->comm, channel_tag, window_bytes);
}

void Communicator::close_channel() {
  barrier_or_throw();
  state_->channel->drain();
  state_->channel.reset();
}

void Communicator::set_channel_service(std::function<void()> service) {
  state_->channel_service = std::move(service);
}

void Communicator::send_on_channel(int destination, std::string_view header,
                                   std::string_view body) {
  state_->channel->send(destination, header, body);
}

bool Communicator::has_channel_capacity() const { return state_->channel->has_capacity(); }

void Communicator::receive_on_channel(const std::function<void(int, std::string_view)>& receive) {
  while (state_->channel->poll(receive)) {
  }
}

void Communicator::pause(Backoff& backoff) { state_->wait_time += backoff.pause(); }

void Communicator::set_poll_callback(std::function<void()> callback) {
  state_->poll_callback = std::move(callback);
}
void Communicator::set_stop_condition(std::function<std::optional<std::string>()> get_reason) {
  state_->get_stop_reason = std::move(get_reason);
}
void Communicator::set_foreign_collectives(bool is_in_progress) {
  state_->in_foreign_collective = is_in_progress;
}
void Communicator::start_phase() { state_->monitor->start_phase(); }
void Communicator::advance(std::uint64_t amount) { state_->monitor->advance(amount); }
std::uint64_t Communicator::get_progress() const { return state_->monitor->get_progress(); }
double Communicator::get_wait_seconds() const {
  return std::chrono::duration<double>(state_->wait_time).count();
}

void Communicator::barrier_or_throw() {
  RunStatus status = reduce_status({});
  if (status.exit_status != exit_success) throw Termination{std::move(status)};
}

std::string Communicator::broadcast(const std::function<std::string()>& make_payload) {
  std::string bytes = is_root() ? make_payload() : "";
  barrier_or_throw();
  mpi::broadcast(state_->comm, bytes, 0);
  return bytes;
}

std::vector<std::string> Communicator::gather(const std::string& local_value) {
  barrier_or_throw();
  std::vector<std::string> gathered;
  mpi::gather(state_->comm, local_value, gathered, 0);
  return gathered;
}

std::vector<std::string> Communicator::all_gather(const std::string& local_value) {
  constexpr std::size_t framing_bytes = 64;  // Upper bound of Boost.MPI's overhead per rank.
  if (all_reduce_sum(local_value.size() + framing_bytes) > detail::max_record_bytes) {
    throw Error("the data to send to every rank exceeds the limit of 1 GiB");
  }
  std::vector<std::string> gathered;
  mpi::all_gather(state_->comm, local_value, gathered);
  return gathered;
}

std::vector<std::uint64_t> Communicator::all_reduce_sum(
    const std::vector<std::uint64_t>& local_values) {
  std::vector<std::uint64_t> sums(local_values.size());
  barrier_or_throw();
  if (sums.empty()) return sums;  // Boost.MPI dereferences the pointer even for a count of 0.
  mpi::all_reduce(state_->comm, local_values.data(), static_cast<int>(local_values.size()),
                  sums.data(), std::plus<std::uint64_t>());
  return sums;
}

std::uint64_t Communicator::all_reduce_min(std::uint64_t local_value) {
  barrier_or_throw();
  return mpi::all_reduce(state_->comm, local_value, mpi::minimum<std::uint64_t>());
}

template <class Transport>
void Communicator::run_all_to_all(Transport& transport,
                                  const std::function<void(const Send&)>& send_all,
                                  const std::function<void(std::string_view)>& receive) {
  // A failed rank stops sending and discards incoming messages, but completes the exchange.
  std::exception_ptr failure;
  const auto run_guarded = [&](const auto& operation) {
    try {
      if (!failure) operation();
    } catch (...) {
      if (!failure) failure = std::current_exception();
      state_->monitor->broadcast_cancellation("a failure");
    }
  };
  const Mailbox::Receive deliver = [&](int /*source*/, std::string_view message) {
    run_guarded([&] { receive(message); });
  };
  const auto poll_until = [&](const auto& is_done) {
    Backoff backoff;
    for (bool progressed = transport.poll(deliver); !is_done();
         progressed = transport.poll(deliver)) {
      poll_no_throw();
      if (progressed) backoff = Backoff();
      if (!progressed) state_->wait_time += backoff.pause();
    }
  };
  barrier_or_throw();
  run_guarded([&] {
    send_all([&](int destination, std::string_view header, std::string_view body) {
      poll_until([&] { return transport.has_capacity(); });
      poll();
      transport.send(destination, header, body);
    });
  });
  poll_until([&] { return transport.close(); });
  if (failure) std::rethrow_exception(failure);
}

void Communicator::all_to_all(std::size_t window_bytes,
                              const std::function<void(const Send&)>& send_all,
                              const std::function<void(std::string_view)>& receive,
                              const std::optional<Topology>& topology) {
  if (topology) {
    TwoLevelRouter router(state_->comm, first_router_tag, window_bytes, *topology, rank_);
    return run_all_to_all(router, send_all, receive);
  }
  Mailbox mailbox(state_->comm, data_tag, window_bytes);
  run_all_to_all(mailbox, send_all, receive);
}

}  // namespace faro
