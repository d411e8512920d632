// The faro command: dispatches to a bundled job, or to `cat`, `report` or `scaling`.
#include <fmt/format.h>

#include "bundled_jobs.hpp"
#include "cli/cat.hpp"
#include "cli/study_commands.hpp"
#include "comm/launcher.hpp"
#include "util/exit_status.hpp"
#include "util/version.hpp"

namespace {

/// Lists each job with the first line of its description.
std::string format_jobs(bool is_teaching_job) {
  std::string text;
  for (const faro::Job& job : faro::bundled_jobs) {
    if (job.is_teaching_job != is_teaching_job) continue;
    const std::string_view summary = job.description.substr(0, job.description.find('\n'));
    text += fmt::format("  {:<20} {}\n", job.name, summary);
  }
  return text;
}

std::string format_usage() {
  return fmt::format(
      "Faro runs MapReduce jobs on MPI.\n\n"
      "  [mpirun -np N] faro JOB INPUT... -o OUTPUT [options]\n"
      "  faro JOB --help      Lists a job's options and parameters.\n"
      "  faro cat PATH...     Prints files and results as text.\n"
      "  faro report OUTPUT -o run.html\n"
      "                       Draws a finished run's timeline, partitions and memory.\n"
      "  faro scaling --help  Describes how to time a job at several rank counts.\n"
      "  faro --version\n\n"
      "Jobs:\n{}\n"
      "Teaching jobs, each of which shows a feature of the C++ API:\n{}",
      format_jobs(false), format_jobs(true));
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view name = argc > 1 ? argv[1] : "";
  if (name == "cat") return faro::run_cat({argv + 2, argv + argc});
  if (name == "report") return faro::run_report({argv + 2, argv + argc});
  if (name == "scaling") return faro::run_scaling({argv + 2, argv + argc});
  for (const faro::Job& job : faro::bundled_jobs) {
    if (job.name == name) return job.run(argc - 1, argv + 1);
  }
  const bool is_info_request = name == "--help" || name == "-h" || name == "--version";
  // The other ranks exit with 0: after a failure, mpirun could kill this one before it has printed.
  if (!faro::is_first_process()) return faro::exit_success;
  if (!is_info_request && !name.empty())
    faro::log_message(fmt::format("error: there is no job named {}", name));
  std::fputs(
      (name == "--version" ? fmt::format("Faro {}\n", faro::version) : format_usage()).c_str(),
      is_info_request ? stdout : stderr);
  return is_info_request ? faro::exit_success : faro::exit_usage;
}
