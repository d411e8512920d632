#include "io/outputs.hpp"

#include <unistd.h>

#include <filesystem>
#include <set>

#include "util/file_system.hpp"

namespace faro {

namespace fs = std::filesystem;

void Outputs::append(Outputs&& other) {
  std::move(other.files.begin(), other.files.end(), std::back_inserter(files));
  std::move(other.tables.begin(), other.tables.end(), std::back_inserter(tables));
  std::move(other.attributes.begin(), other.attributes.end(), std::back_inserter(attributes));
}

void sync_files(const std::string& directory, const std::vector<OutputFile>& files) {
  constexpr std::size_t syncfs_threshold = 32;
  if (files.size() > syncfs_threshold) {  // One syncfs is much faster than many fsyncs.
    if (syncfs(File::open(directory).get_descriptor()) != 0) throw_errno("write", directory);
    if (does_syncfs_report_errors()) return;
  }
  std::set<fs::path> paths;
  for (const OutputFile& file : files) {
    for (fs::path path = file.path; !path.empty(); path = path.parent_path()) paths.insert(path);
  }
  for (const fs::path& path : paths) File::open(directory / path).sync();
}

}  // namespace faro
