#include "comm/launcher.hpp"

#include <faro/text.hpp>

#include <arpa/inet.h>
#include <fmt/format.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <cstdlib>

#include "util/strings.hpp"

namespace faro {
namespace {

std::optional<int> get_env_int(const char* variable) {
  const char* text = std::getenv(variable);
  return text == nullptr ? std::nullopt : try_parse<int>(text);
}

/// As after `srun --pty bash`, where a command inherits the variables of the shell's step.
bool is_interactive() { return isatty(STDIN_FILENO) != 0; }

/// Under Open MPI's mpirun. The parent of a spawned job may be on another host.
bool is_job_on_one_host() {
  const std::optional<int> rank_count = get_env_int("OMPI_COMM_WORLD_SIZE");
  return rank_count && rank_count == get_env_int("OMPI_COMM_WORLD_LOCAL_SIZE") &&
         std::getenv("OMPI_PARENT_PORT") == nullptr;
}

}  // namespace

std::optional<int> get_launcher_rank() {
  for (const char* variable : {"PMIX_RANK", "PMI_RANK"}) {
    if (const std::optional<int> rank = get_env_int(variable)) return rank;
  }
  // With Slurm's PMI-1 library, srun sets neither.
  const bool is_parallel_step = get_env_int("SLURM_STEP_NUM_TASKS") > 1 && !is_interactive();
  return is_parallel_step ? get_env_int("SLURM_PROCID") : std::nullopt;
}

void check_launcher_task_count() {
  // The first variable that is set decides, because mpirun may start its daemons with srun.
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const std::optional<int> task_count = get_env_int(variable);
    if (!task_count) continue;
    if (*task_count <= 1 || is_interactive()) return;
    throw Error(fmt::format(
        "the launcher started {} tasks, but MPI_COMM_WORLD has size 1 in each; use the mpirun of "
        "the MPI that Faro was built with, or srun with a matching --mpi such as `srun "
        "--mpi=pmix`, or for separate jobs `env -u {}`",
        *task_count, variable));
  }
}

void disable_launcher_send_delay() {
  const char* const uri = std::getenv("PMIX_SERVER_URI2");
  constexpr int max_searched_descriptor = 128;
  for (int descriptor = 0; uri != nullptr && descriptor <= max_searched_descriptor; ++descriptor) {
    sockaddr_in peer{};
    socklen_t size = sizeof peer;
    if (getpeername(descriptor, reinterpret_cast<sockaddr*>(&peer), &size) != 0 ||
        peer.sin_family != AF_INET ||
        !std::string_view(uri).ends_with(
            fmt::format("//{}:{}", inet_ntoa(peer.sin_addr), ntohs(peer.sin_port))))
      continue;
    const int is_enabled = 1;
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &is_enabled, sizeof is_enabled);
  }
}

ScopedMcaDefaults::ScopedMcaDefaults() {
  // Data sieving rewrites the bytes between written ranges, without a lock in Open MPI 4.1.4.
  set_default("fbtl_posix_write_datasieving", "0");
}

ScopedMcaDefaults::~ScopedMcaDefaults() {
  for (const std::string& variable : variables_) unsetenv(variable.c_str());
}

void ScopedMcaDefaults::select_transports() {
  if (!get_launcher_rank()) {
    // A singleton process needs neither Open MPI's daemon nor network discovery.
    set_default("ess_singleton_isolated", "1");
    set_default("pml", "ob1");
    set_default("btl", "self");
  } else if (is_job_on_one_host() && std::getenv("OMPI_MCA_mtl") == nullptr) {
    // Shared memory suffices, and network discovery takes 0.2 s to over 1 s.
    set_default("pml", "ob1");
    set_default("btl", "^tcp,ofi,uct,openib,usnic");
  }
}

void ScopedMcaDefaults::set_default(const std::string& parameter, const char* value) {
  const std::string variable = "OMPI_MCA_" + parameter;
  if (std::getenv(variable.c_str()) != nullptr) return;
  variables_.push_back(variable);
  setenv(variable.c_str(), value, 0);
}

int get_launcher_node_size() {
  for (const char* variable :
       {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "PALS_LOCAL_SIZE"}) {
    if (const std::optional<int> count = get_env_int(variable)) return *count;
  }
  // Slurm lists all nodes, as in "4(x2),3". The largest count gives the smallest budget.
  const char* const counts = std::getenv("SLURM_STEP_TASKS_PER_NODE");
  int max_count = 1;
  for (const std::string_view count : split_at(counts == nullptr ? "" : counts, ','))
    max_count = std::max(max_count, try_parse<int>(count.substr(0, count.find('('))).value_or(1));
  return max_count;
}

}  // namespace faro
