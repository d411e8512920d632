// Opt-in: runs a job inside a host MPI program. Link MPI as well as Faro.
#pragma once

#include <faro/run.hpp>

#include <mpi.h>

namespace faro {

/// Runs a job on a duplicate of `communicator`. `arguments` is the command line without the program
/// name. Every rank of the communicator calls it, and gets the same exit status. The caller
/// initialises and finalises MPI.
template <class Job>
int run(MPI_Comm communicator, const std::vector<std::string>& arguments, Job job = {}) {
  std::vector<const char*> argv{"faro"};
  for (const std::string& argument : arguments) argv.push_back(argument.c_str());
  return detail::run_program(detail::make_program(job), static_cast<int>(argv.size()), argv.data(),
                             MPI_Comm_c2f(communicator));
}

}  // namespace faro
