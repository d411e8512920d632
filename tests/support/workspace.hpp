#pragma once

#include <faro/mpi_interop.hpp>

#include <filesystem>

/// A temporary working directory, shared by all ranks, in which jobs run. Every member is
/// collective.
class Workspace {
 public:
  using Arguments = std::vector<std::string>;

  Workspace();
  Workspace(const Workspace&) = delete;
  ~Workspace();

  static int get_world_size();

  void write(const std::string& name, std::string_view contents) const;
  static std::string read(const std::string& name);
  /// The visible files under a directory, by their paths within it.
  static std::map<std::string, std::string> read_files(const std::string& directory);
  static std::string read_concatenated(const std::string& directory);

  /// Runs a job on the first `ranks` ranks, checks that their exit statuses agree, and returns it.
  template <class Job>
  int run(const Job& job, const Arguments& arguments, int ranks = get_world_size()) {
    return run_on(ranks,
                  [&](MPI_Comm communicator) { return faro::run(communicator, arguments, job); });
  }

  /// Rank 0's standard error from the last run.
  static std::string read_messages() { return read("messages"); }

 private:
  int run_on(int ranks, const std::function<int(MPI_Comm)>& run_job) const;

  int rank_ = 0;
  std::filesystem::path previous_directory_ = std::filesystem::current_path();
  std::string directory_;
};
