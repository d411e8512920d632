#include "cli/study_commands.hpp"

#include "cli/subcommand.hpp"

#include <faro/detail/util/errors.hpp>

#include <fmt/format.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cstring>
#include <fstream>
#include <iostream>

#include "comm/launcher.hpp"
#include "page/run_page.hpp"
#include "util/exit_status.hpp"
#include "util/file.hpp"

namespace faro {
namespace {

void write_page(const std::string& path, const std::string& html) {
  const bool is_stdout = path == "-";
  std::ofstream file;
  if (!is_stdout) file.open(path, std::ios::binary);
  if (!((is_stdout ? std::cout : file) << html << std::flush))
    throw_errno("write", is_stdout ? "standard output" : path);
}

std::filesystem::path find_scaling_script() {
  const std::filesystem::path directory =
      std::filesystem::canonical("/proc/self/exe").parent_path();
  const char* const script = "faro/bench/scaling.py";
  std::filesystem::path build_path = directory / "share" / script;
  if (std::filesystem::exists(build_path)) return build_path;
  std::filesystem::path installed_path =
      (directory / FARO_RELATIVE_DATA_DIRECTORY / script).lexically_normal();
  if (!std::filesystem::exists(installed_path))
    throw Error(
        fmt::format("this installation is incomplete: {} is missing", installed_path.string()));
  return installed_path;
}

}  // namespace

int run_report(const std::vector<std::string>& arguments) {
  if (!is_first_process()) return exit_success;
  std::string result_path;
  std::string page_path;
  CLI::App app("Writes one self-contained HTML page about a finished run.", "faro report");
  app.add_option("OUTPUT", result_path, "A job's output directory, or its report.json")->required();
  app.add_option("-o,--output", page_path, "The page to write, or - for standard output")
      ->type_name("FILE")
      ->required();
  try {
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
    write_page(page_path, page::render_run_page(page::read_run_record(result_path)));
    return exit_success;
  } catch (...) {
    return report_subcommand_exception(app);
  }
}

int run_scaling(const std::vector<std::string>& arguments) {
  try {
    const char* const python = std::getenv("FARO_PYTHON");
    std::vector<std::string> command = {python != nullptr ? python : "python3", "-B",
                                        find_scaling_script()};
    command.insert(command.end(), arguments.begin(), arguments.end());
    std::vector<char*> argv(command.size() + 1);
    std::transform(command.begin(), command.end(), argv.begin(),
                   [](std::string& argument) { return argument.data(); });
    execvp(argv[0], argv.data());
    log_message(fmt::format("error: cannot run {}: {}; set FARO_PYTHON to a Python 3 interpreter",
                            command[0], std::strerror(errno)));
  } catch (const std::exception& error) {
    log_message(std::string("error: ") + error.what());
  }
  return exit_failure;
}

}  // namespace faro
