#pragma once

#include <set>

#include "formats/hdf5/shared_file.hpp"

namespace faro::hdf5 {

/// The attributes of the objects in result.h5, by normalised path. They are validated before the
/// file is created, because a failure after that aborts the MPI job.
class ResultAttributes {
 public:
  /// Adds an attribute that describes the layout, which the job cannot set.
  void add_reserved(const std::string& object_path, const std::string& name, AttributeValue value);
  void add_dataset_path(std::string path) { dataset_paths_.insert(std::move(path)); }
  /// Call this after the two functions above.
  void add_from_job(const detail::OutputAttribute& attribute);

  /// Collective. Creates a group for each path that does not exist in `file`.
  void write_to(SharedFile& file) const;

 private:
  std::map<std::string, SharedFile::Attributes> attributes_;
  std::set<std::pair<std::string, std::string>> reserved_;
  std::set<std::string> dataset_paths_;
};

}  // namespace faro::hdf5
