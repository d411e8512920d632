#pragma once

#include <list>

#include "util/file.hpp"

namespace faro {

/// Keeps a bounded number of files open for reading, because an open is a round trip to the
/// metadata server of a cluster file system.
class FileCache {
 public:
  /// The capacity is an eighth of RLIMIT_NOFILE, and at most 256.
  FileCache();

  /// The reference remains valid until the next call of a member function.
  const File& open(const std::string& path);
  void close(const std::string& path);

 private:
  std::size_t capacity_;
  std::list<File> files_;  // In the order of opening.
};

}  // namespace faro
