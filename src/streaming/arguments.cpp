#include "arguments.hpp"

#include <faro/text.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <filesystem>
#include <set>

namespace streaming {
namespace {

const std::set<std::string_view> flags_with_values = {"-input",
                                                      "-output",
                                                      "-mapper",
                                                      "-combiner",
                                                      "-reducer",
                                                      "-numReduceTasks",
                                                      "-files",
                                                      "-file",
                                                      "-cacheFile",
                                                      "-cmdenv",
                                                      "-D",
                                                      "-jobconf",
                                                      "-inputformat",
                                                      "-outputformat",
                                                      "-partitioner",
                                                      "-io",
                                                      "-inputreader",
                                                      "-archives",
                                                      "-cacheArchive",
                                                      "-libjars",
                                                      "-conf",
                                                      "-fs",
                                                      "-dfs",
                                                      "-jt",
                                                      "-mapdebug",
                                                      "-reducedebug"};
const std::set<std::string_view> flags_without_values = {"-lazyOutput", "-verbose", "-background"};
/// These consume all arguments up to the next flag, so that they accept a shell-expanded glob.
const std::set<std::string_view> flags_with_lists = {"-input", "-file"};

bool has_secret_value(const std::string& flag, std::string_view definition) {
  constexpr std::array secret_substrings = {"secret",     "password",    "token", "credential",
                                            "access.key", "account.key", ".env"};
  const std::string_view name = definition.substr(0, definition.find('='));
  const auto is_in_name = [&](const char* substring) { return boost::icontains(name, substring); };
  return flag == "-cmdenv" ||
         ((flag == "-D" || flag == "-jobconf") &&
          std::any_of(secret_substrings.begin(), secret_substrings.end(), is_in_name));
}

}  // namespace

Flags extract_hadoop_flags(std::vector<std::string>& arguments) {
  Flags flags;
  std::vector<std::string> faro_arguments;
  for (auto argument = arguments.begin(); argument != arguments.end(); ++argument) {
    const std::string flag = *argument;
    if (flags_with_values.contains(flag)) {
      if (++argument == arguments.end()) throw faro::UsageError(flag + " requires a value");
      flags.emplace_back(flag, *argument);
      while (flags_with_lists.contains(flag) && argument + 1 != arguments.end() &&
             !argument[1].starts_with('-'))
        flags.emplace_back(flag, *++argument);
    } else if (flags_without_values.contains(flag)) {
      flags.emplace_back(flag, "");
    } else if (flag.starts_with("-D")) {
      flags.emplace_back("-D", flag.substr(2));
    } else {
      faro_arguments.push_back(flag == "-help" || flag == "-info" ? "--help" : flag);
    }
  }
  arguments = std::move(faro_arguments);
  return flags;
}

Flags redact_flags(Flags flags) {
  for (auto& [flag, value] : flags) {
    if (has_secret_value(flag, value)) value = value.substr(0, value.find('=')) + "=<redacted>";
  }
  return flags;
}

std::string hash_redacted_values(const Flags& flags) {
  std::string definitions;
  for (const auto& [flag, value] : flags) {
    if (has_secret_value(flag, value)) definitions += value + '\0';
  }
  // std::hash may differ between builds, but a checkpoint is valid for only one executable.
  return fmt::format("{:08x}", static_cast<std::uint32_t>(std::hash<std::string>()(definitions)));
}

std::vector<std::string> find_option_values(const std::string& option,
                                            const std::vector<std::string>& arguments) {
  std::vector<std::string> values;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (i > 0 && arguments[i - 1] == option) values.push_back(arguments[i]);
    if (arguments[i].starts_with(option + '='))
      values.push_back(arguments[i].substr(option.size() + 1));
  }
  return values;
}

std::vector<std::string> split_paths(const std::string& list) {
  std::vector<std::string> paths(1);
  int brace_depth = 0;
  for (const char c : list) {
    brace_depth += static_cast<int>(c == '{') - static_cast<int>(c == '}');
    if (c == ',' && brace_depth == 0) {
      paths.emplace_back();
    } else {
      paths.back() += c;
    }
  }
  std::erase(paths, "");
  return paths;
}

std::vector<std::string> split_command(const std::string& command) {
  std::vector<std::string> words;
  for (std::size_t position = 0;
       (position = command.find_first_not_of(' ', position)) != std::string::npos;) {
    const bool is_quoted = command[position] == '"' || command[position] == '\'';
    const std::size_t start = is_quoted ? position + 1 : position;
    const std::size_t end = std::min(
        is_quoted ? command.find(command[position], start) : command.find_first_of(" \"'", start),
        command.size());
    words.push_back(command.substr(start, end - start));
    position = is_quoted ? end + 1 : end;
  }
  return words;
}

std::string parse_local_path(const std::string& uri) {
  const std::size_t path_start = uri.find('/');
  const std::string scheme = uri.substr(0, path_start);
  if (path_start == std::string::npos || !scheme.ends_with(':')) return uri;
  if (boost::iequals(scheme, "file:")) {
    for (const std::string_view prefix : {"file:///", "file://localhost/"}) {
      if (boost::istarts_with(uri, prefix)) return uri.substr(prefix.size() - 1);
    }
    if (uri[path_start + 1] != '/') return uri.substr(path_start);
    throw faro::UsageError(faro::quote(uri) +
                           " names a host; use a path, or file:///ABSOLUTE/PATH");
  }
  if (std::error_code error; std::filesystem::is_directory(scheme, error)) return uri;
  throw faro::UsageError(
      faro::quote(uri) +
      " is not a local path; copy it to a file system that all ranks can access");
}

}  // namespace streaming
