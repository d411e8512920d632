#include "io/input_list.hpp"

#include <faro/error.hpp>

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "io/output_layout.hpp"
#include "io/report_file.hpp"
#include "util/file.hpp"
#include "util/glob.hpp"
#include "util/strings.hpp"

namespace faro {
namespace {

namespace fs = std::filesystem;

bool is_hidden(const std::string& name) { return name.starts_with('_') || name.starts_with('.'); }

bool path_exists(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0;
}

InputItem make_input_item(const std::string& path, const struct stat& status) {
  const auto to_nanoseconds = [](timespec time) {
    return time.tv_sec * 1'000'000'000 + time.tv_nsec;
  };
  return {path, static_cast<std::uint64_t>(status.st_size), to_nanoseconds(status.st_mtim),
          to_nanoseconds(status.st_ctim)};
}

/// A copy of a result may have lost files, or their ends, in ways that their format cannot show.
void check_result_is_whole(const fs::path& directory) {
  const nlohmann::json report = read_report(directory);
  if (!report.contains(report_field::files)) return;
  for (const nlohmann::json& file : report[report_field::files]) {
    const std::string name = file.value(report_field::path, "");
    const auto expected_size = file.value(report_field::bytes, std::uint64_t{0});
    std::error_code error;
    const std::uint64_t size = fs::file_size(directory / name, error);
    if (is_hidden(name) || expected_size == 0 || (!error && size >= expected_size)) continue;
    throw Error(fmt::format(
        "input {0} is an incomplete result: its report lists {1} with {2} bytes, but that file is "
        "{3}; to read the files that are there, give the quoted glob '{0}/*'",
        directory.native(), name, expected_size, error ? "missing" : "shorter"));
  }
}

class FileLister {
 public:
  InputListing listing;

  void add_argument(const std::string& argument) {
    if (argument.starts_with('@') && !path_exists(argument)) {
      const std::string list = read_file(argument.substr(1));
      if (fs::is_regular_file(argument.substr(1)))
        listing.dependencies.push_back(stat_input(argument.substr(1)));
      for (const std::string_view line : split_lines(list)) {
        if (!trim(line).empty()) add_pattern(std::string(line));
      }
    } else {
      add_pattern(argument);
    }
  }

 private:
  void add_pattern(const std::string& pattern) {
    if (pattern.find_first_of("*?[{") == std::string::npos || path_exists(pattern))
      return add_path(pattern);
    const auto is_skipped = [&](const fs::path& path) {
      return std::any_of(path.begin(), path.end(), [&](const std::string& name) {
        return is_hidden(name) && pattern.find(name + '/') == std::string::npos;
      });
    };
    auto [paths, failures] = expand_glob(pattern);
    for (const auto& [path, error] : failures) {
      if (!is_skipped(path))
        throw Error(fmt::format("cannot read {} to expand {}: {}", path, pattern, error.message()));
    }
    erase_hidden(paths, is_skipped);
    if (paths.empty()) throw Error("no input matches " + pattern);
    add_sorted_paths(std::move(paths));
  }

  /// Counts the erased paths, other than those that Faro itself writes beside a result.
  void erase_hidden(std::vector<std::string>& paths, const auto& is_hidden_path) {
    std::erase_if(paths, [&](const fs::path& path) {
      if (!is_hidden_path(path)) return false;
      const fs::path name = path.filename();
      if (name != success_name && name != logs_name && name != "." && name != "..")
        ++listing.counters["hidden files skipped"];
      return true;
    });
  }

  void add_sorted_paths(std::vector<std::string> paths) {
    std::sort(paths.begin(), paths.end());
    for (const std::string& path : paths) add_path(path);
  }

  void add_path(const std::string& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) throw_errno("read input", path);
    if (S_ISDIR(status.st_mode)) return add_directory(path, {status.st_dev, status.st_ino});
    if (!S_ISREG(status.st_mode)) {
      throw Error("input " + path +
                  " is a pipe or device; ranks can split only regular files, so save it as one");
    }
    listing.items.push_back(make_input_item(path, status));
  }

  using DeviceAndInode = std::pair<dev_t, ino_t>;

  void add_directory(const std::string& path, DeviceAndInode directory_id) {
    if (std::find(ancestors_.begin(), ancestors_.end(), directory_id) != ancestors_.end()) {
      throw Error("input " + path + " is a link to a directory that contains it");
    }
    std::error_code error;
    std::vector<std::string> paths;
    for (const fs::directory_entry& entry : fs::directory_iterator(path, error))
      paths.push_back(entry.path());
    if (error) throw Error("cannot read input " + path + ": " + error.message());
    const fs::path directory = path;
    if (path_exists(directory / staging_name) && !path_exists(directory / success_name) &&
        !path_exists(directory / staging_name / get_staging_name())) {
      throw Error("input " + path +
                  " is the incomplete result of a run that was killed, or is still running");
    }
    if (path_exists(directory / success_name)) check_result_is_whole(directory);
    erase_hidden(paths, [](const fs::path& entry) { return is_hidden(entry.filename()); });
    ancestors_.push_back(directory_id);
    add_sorted_paths(std::move(paths));
    ancestors_.pop_back();
  }

  std::vector<DeviceAndInode> ancestors_;
};

}  // namespace

InputListing list_files(const std::vector<std::string>& arguments) {
  FileLister lister;
  for (const std::string& argument : arguments) lister.add_argument(argument);
  return std::move(lister.listing);
}

InputItem stat_input(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) throw_errno("read input", path);
  return make_input_item(path, status);
}

}  // namespace faro
