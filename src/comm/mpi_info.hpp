#pragma once

#include <map>
#include <string>

namespace faro {

/// Owns an MPI_Info object. MPI must be initialised while it exists.
class MpiInfo {
 public:
  using Entries = std::map<std::string, std::string>;

  /// Throws UsageError for a key or value that MPI would reject. It needs no MPI_Init.
  static void check_entries(const Entries& entries);

  explicit MpiInfo(const Entries& entries);
  MpiInfo(const MpiInfo&) = delete;
  MpiInfo& operator=(const MpiInfo&) = delete;
  ~MpiInfo();

  int get_fortran_handle() const { return fortran_handle_; }

 private:
  int fortran_handle_ = 0;
};

}  // namespace faro
