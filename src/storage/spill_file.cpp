#include "storage/spill_file.hpp"

#include <faro/error.hpp>

#include <unistd.h>

#include <cstdlib>

#include "util/file_system.hpp"

namespace faro {
namespace {

bool is_writable_disk(const char* directory) {
  return directory != nullptr && access(directory, W_OK | X_OK) == 0 &&
         !may_be_memory_backed(directory);
}

}  // namespace

File open_spill_file(const std::string& scratch_directory, const std::string& fallback_directory) {
  if (!scratch_directory.empty()) return File::create_unnamed(scratch_directory);
  const char* const tmpdir = std::getenv("TMPDIR");
  for (const char* directory : {tmpdir, "/tmp", "/var/tmp", fallback_directory.c_str()}) {
    if (is_writable_disk(directory)) return File::create_unnamed(directory);
  }
  throw Error(
      "the data exceeds --memory, and none of $TMPDIR, /tmp, /var/tmp and the output directory is "
      "a writable disk; specify a directory with --scratch");
}

}  // namespace faro
