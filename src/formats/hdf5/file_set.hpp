#pragma once

#include <map>
#include <set>

#include "formats/hdf5/virtual_mapping.hpp"

namespace faro::hdf5 {

/// Disables file locking in HDF5's default access properties during its lifetime. Some versions of
/// HDF5 open virtual sources and external links with those, not with the referring file's.
class DefaultLockingOverride {
 public:
  DefaultLockingOverride();
  DefaultLockingOverride(const DefaultLockingOverride&) = delete;
  ~DefaultLockingOverride();

 private:
  hbool_t saved_use_locking_ = true;
  hbool_t saved_ignore_disabled_ = true;
};

/// An input file, and the other files that its datasets are stored in: the targets of external
/// links, the sources of virtual datasets, and external raw storage.
///
/// HDF5 reports no error for a virtual source that it cannot open, and returns fill values. So each
/// source is opened here first, and HDF5 then shares the open file.
class FileSet {
 public:
  enum class Purpose {
    inspect,
    read,  ///< Virtual sources stay open.
  };

  FileSet(std::string path, Purpose purpose);

  const std::string& get_path() const { return path_; }
  hid_t get_file() const { return file_; }
  /// The other files that `open_object` and `add_storage` have found.
  const std::set<std::string>& get_dependencies() const { return dependencies_; }

  Handle open_object(hid_t file, const std::string& object_path, const std::string& action);

  /// Adds the files that store these rows of a dataset. Throws unless they are all readable.
  void add_storage(hid_t dataset, RowRange rows, const std::string& description, int depth = 0);

  /// HDF5 opens a source by its path on first use. Call this after reading, to detect a source that
  /// was removed before then.
  void check_sources_exist() const;

 private:
  void add_dependency(const std::string& path);
  void add_external_storage(hid_t dataset, hid_t creation_properties, const std::string& action);
  void add_virtual_source(hid_t dataset, const VirtualMapping& mapping, int depth);
  void keep_open(hid_t object);

  DefaultLockingOverride locking_override_;
  std::string path_;
  Purpose purpose_;
  Handle file_;
  std::set<std::string> dependencies_;
  std::map<std::string, Handle> open_sources_;
};

}  // namespace faro::hdf5
