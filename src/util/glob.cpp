// glob(3) reports a failure of opendir, but ignores one of stat: `*/name` silently omits a
// directory without search permission. Its file system calls are replaced to record all failures.
#include "util/glob.hpp"

#include <dirent.h>
#include <glob.h>
#include <sys/stat.h>

#include <new>

namespace faro {
namespace {

/// The callbacks of glob have no context parameter.
thread_local GlobResult* current_glob_result = nullptr;

void record_glob_failure(const char* path) {
  const int error = errno;
  if (error != ENOENT && error != ENOTDIR)
    current_glob_result->failures.push_back({path, {error, std::generic_category()}});
  errno = error;
}

template <auto stat_function>
int stat_for_glob(const char* path, struct stat* status) {
  const int result = stat_function(path, status);
  if (result != 0) record_glob_failure(path);
  return result;
}

void* open_directory_for_glob(const char* path) {
  DIR* const directory = opendir(path);
  if (directory == nullptr) record_glob_failure(path);
  return directory;
}

}  // namespace

GlobResult expand_glob(const std::string& pattern) {
  GlobResult result;
  current_glob_result = &result;
  glob_t state{};
  state.gl_opendir = open_directory_for_glob;
  state.gl_readdir = [](void* directory) { return readdir(static_cast<DIR*>(directory)); };
  state.gl_closedir = [](void* directory) { closedir(static_cast<DIR*>(directory)); };
  state.gl_stat = stat_for_glob<stat>;
  state.gl_lstat = stat_for_glob<lstat>;
  const int status =
      glob(pattern.c_str(), GLOB_BRACE | GLOB_NOSORT | GLOB_ALTDIRFUNC, nullptr, &state);
  current_glob_result = nullptr;
  if (status == GLOB_NOSPACE) throw std::bad_alloc();
  result.matches.assign(state.gl_pathv, state.gl_pathv + state.gl_pathc);
  globfree(&state);
  return result;
}

}  // namespace faro
