// Reads the environment variables of mpirun and srun, and sets those that configure Open MPI.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace faro {

/// The rank that this process will have, if a launcher started it.
std::optional<int> get_launcher_rank();

/// Whether this process is, or will be, rank 0.
inline bool is_first_process() { return get_launcher_rank().value_or(0) == 0; }

/// For a communicator of size 1: throws if this is one of several unconnected tasks. A launcher
/// that belongs to another MPI, or srun with an unsupported PMI, starts N jobs of one rank each.
void check_launcher_task_count();

/// PMIx sends several small messages to the launcher in MPI_Finalize. With Nagle's algorithm, they
/// wait 40 ms for a delayed ACK, so this sets TCP_NODELAY on that connection. Call it after
/// MPI_Init.
void disable_launcher_send_delay();

/// Sets Open MPI's parameters in the environment, unless the user has set them. It removes them
/// again, so that no later child process inherits them.
class ScopedMcaDefaults {
 public:
  /// Sets those that Open MPI reads at the first use of MPI-IO.
  ScopedMcaDefaults();
  ScopedMcaDefaults(const ScopedMcaDefaults&) = delete;
  ~ScopedMcaDefaults();

  /// Also selects the transports, if the job needs no network. Call it before MPI_Init.
  void select_transports();

 private:
  void set_default(const std::string& parameter, const char* value);

  std::vector<std::string> variables_;
};

/// The number of processes that the launcher has started on this node, or 1 if that is unknown.
int get_launcher_node_size();

}  // namespace faro
