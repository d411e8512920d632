#include "util/file_cache.hpp"

#include <unistd.h>

#include <algorithm>

namespace faro {

FileCache::FileCache()
    : capacity_(static_cast<std::size_t>(std::clamp(sysconf(_SC_OPEN_MAX) / 8, 1L, 256L))) {}

const File& FileCache::open(const std::string& path) {
  for (const File& file : files_) {
    if (file.name() == path) return file;
  }
  // The newest file is evicted: a merge reads its files cyclically, where LRU would never hit.
  if (files_.size() == capacity_) files_.pop_back();
  return files_.emplace_back(File::open(path));
}

void FileCache::close(const std::string& path) {
  files_.remove_if([&](const File& file) { return file.name() == path; });
}

}  // namespace faro
