#include "storage/memory_budget.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "util/file.hpp"
#include "util/strings.hpp"

namespace faro {
namespace {

struct MemoryLimit {
  std::uint64_t bytes;
  std::string origin;

  void lower_to(std::uint64_t new_bytes, const char* new_origin) {
    if (new_bytes != 0 && new_bytes < bytes) *this = {new_bytes, new_origin};
  }
};

std::string read_if_present(const std::string& path) {
  return access(path.c_str(), R_OK) == 0 ? read_file(path) : "";
}

/// Returns 0 for text that is not a number, such as a cgroup's "max".
std::uint64_t parse_leading_number(const char* text) {
  return text == nullptr ? 0 : std::strtoull(text, nullptr, 10);
}

void apply_cgroup_limits(MemoryLimit& limit, const std::string& root) {
  const std::string memberships = read_if_present(root + "/proc/self/cgroup");
  for (const std::string_view line : split_lines(memberships)) {
    const std::vector<std::string_view> fields = split_at(line, ':');  // id:controllers:path
    if (fields.size() < 3) continue;
    const bool is_version_2 = fields[1].empty();
    if (!is_version_2 && fields[1].find("memory") == std::string_view::npos) continue;
    // Slurm sets the limit on an ancestor, while the task's own cgroup has "max".
    for (std::filesystem::path group = line.substr(fields[0].size() + fields[1].size() + 2);;
         group = group.parent_path()) {
      const std::string file =
          is_version_2 ? fmt::format("{}/sys/fs/cgroup{}/memory.max", root, group.string())
                       : fmt::format("{}/sys/fs/cgroup/memory{}/memory.limit_in_bytes", root,
                                     group.string());
      limit.lower_to(parse_leading_number(read_if_present(file).c_str()), "the cgroup limit");
      if (!group.has_relative_path()) break;
    }
  }
}

void apply_slurm_limits(MemoryLimit& limit) {
  const auto get_variable = [](const char* name) {
    return parse_leading_number(std::getenv(name));
  };
  limit.lower_to(get_variable("SLURM_MEM_PER_NODE") << 20, "Slurm's --mem");
  limit.lower_to(get_variable("SLURM_MEM_PER_CPU") * get_variable("SLURM_CPUS_ON_NODE") << 20,
                 "Slurm's --mem-per-cpu");
}

/// Lowers `budget` to fit a limit on this process's mapped memory, of which `status_field` in
/// /proc/self/status gives the current use. Buffers grow by doubling, so the engine can map 1.5
/// times its budget; the rest is for the job's own data and for MPI's later mappings.
void apply_process_limit(MemoryBudget& budget, int resource, std::string_view status_field,
                         std::string_view limit_name, const std::string& root) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return;
  const std::string status = read_if_present(root + "/proc/self/status");
  const std::size_t offset = status.find(status_field);
  const std::uint64_t mapped_bytes =
      offset == std::string::npos
          ? 0
          : parse_leading_number(&status[offset + status_field.size()]) << 10;
  const std::uint64_t total = (limit.rlim_cur - std::min(limit.rlim_cur, mapped_bytes)) / 2;
  if (total >= budget.total) return;
  budget = {total,
            fmt::format("1/2 of {} from {}, after subtracting {} already mapped",
                        format_bytes(limit.rlim_cur), limit_name, format_bytes(mapped_bytes))};
}

}  // namespace

MemoryBudget get_default_budget(int ranks_on_node, const std::string& root) {
  MemoryLimit limit{static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
                    "RAM"};
  apply_slurm_limits(limit);
  apply_cgroup_limits(limit, root);
  MemoryBudget budget{
      .total = limit.bytes / static_cast<std::uint64_t>(ranks_on_node) / 4 * 3,
      .origin = fmt::format("3/4 of {} from {}, over {} rank{}", format_bytes(limit.bytes),
                            limit.origin, ranks_on_node, ranks_on_node == 1 ? "" : "s")};
  apply_process_limit(budget, RLIMIT_AS, "VmSize:", "ulimit -v", root);
  apply_process_limit(budget, RLIMIT_DATA, "VmData:", "ulimit -d", root);
  return budget;
}

}  // namespace faro
