#include "support/workspace.hpp"

#include <unistd.h>

#include "io/input_list.hpp"
#include "support/catch.hpp"
#include "util/file.hpp"

namespace fs = std::filesystem;

Workspace::Workspace() : directory_(fs::temp_directory_path() / "faro-test-XXXXXX") {
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  if (rank_ == 0 && mkdtemp(directory_.data()) == nullptr) MPI_Abort(MPI_COMM_WORLD, 1);
  MPI_Bcast(directory_.data(), static_cast<int>(directory_.size()), MPI_CHAR, 0, MPI_COMM_WORLD);
  fs::current_path(directory_);
}

Workspace::~Workspace() {
  std::error_code ignored;
  fs::current_path(previous_directory_, ignored);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank_ == 0) fs::remove_all(directory_, ignored);
}

int Workspace::get_world_size() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

void Workspace::write(const std::string& name, std::string_view contents) const {
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank_ == 0) {
    fs::create_directories(fs::absolute(name).parent_path());
    faro::File::create(name).write_at(0, contents);
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

std::string Workspace::read(const std::string& name) {
  return fs::exists(name) ? faro::read_file(name) : "no file " + name;
}

std::map<std::string, std::string> Workspace::read_files(const std::string& directory) {
  std::map<std::string, std::string> contents;
  if (!fs::exists(directory)) return contents;
  for (const faro::InputItem& file : faro::list_inputs({directory}))
    contents[file.path.substr(directory.size() + 1)] = read(file.path);
  return contents;
}

std::string Workspace::read_concatenated(const std::string& directory) {
  if (!fs::exists(directory)) return "no directory " + directory;
  std::string contents;
  for (const faro::InputItem& file : faro::list_inputs({directory})) contents += read(file.path);
  return contents;
}

int Workspace::run_on(int ranks, const std::function<int(MPI_Comm)>& run_job) const {
  MPI_Comm job_communicator = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank_ < ranks ? 0 : MPI_UNDEFINED, rank_, &job_communicator);
  int status = 0;
  if (job_communicator != MPI_COMM_NULL) {
    const faro::File standard_error(dup(STDERR_FILENO), "standard error");
    if (rank_ == 0) dup2(faro::File::create("messages").get_descriptor(), STDERR_FILENO);
    status = run_job(job_communicator);
    dup2(standard_error.get_descriptor(), STDERR_FILENO);
    MPI_Comm_free(&job_communicator);
  }
  std::vector<int> statuses(static_cast<std::size_t>(get_world_size()));
  MPI_Allgather(&status, 1, MPI_INT, statuses.data(), 1, MPI_INT, MPI_COMM_WORLD);
  statuses.resize(static_cast<std::size_t>(std::min(ranks, get_world_size())));
  CHECK(statuses == std::vector(statuses.size(), statuses.front()));
  return statuses.front();
}
