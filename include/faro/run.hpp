#pragma once

#include <faro/detail/job/program.hpp>
#include <faro/flow.hpp>

namespace faro {
namespace detail {

/// The program refers to `job`.
template <class Job>
Program make_program(Job& job) {
  Program program;
  if constexpr (requires { job.description; }) program.description = job.description;
  if constexpr (requires { job.arguments; }) program.arguments = job.arguments;
  if constexpr (requires { job.needs_output; }) program.needs_output = job.needs_output;
  if constexpr (requires { job.default_format; }) program.default_format = &job.default_format;
  if constexpr (HasParameters<Job>) job.parameters(program.parameters);
  if constexpr (requires(std::vector<std::string> arguments) {
                  job.rewrite_arguments(arguments);
                }) {
    program.rewrite_arguments = [&job](std::vector<std::string>& arguments) {
      job.rewrite_arguments(arguments);
    };
  }
  program.drive = [&job](Flow& flow) {
    if constexpr (HasDrive<Job>) {
      job.drive(flow);
    } else {
      flow.write(job, flow.inputs());
    }
  };
  return program;
}

}  // namespace detail

/// Runs a job with Faro's command line, and returns the exit status for `main`.
template <class Job>
int run(int argc, const char* const* argv, Job job = {}) {
  return detail::run_program(detail::make_program(job), argc, argv);
}

}  // namespace faro
