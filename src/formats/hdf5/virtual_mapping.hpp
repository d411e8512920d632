#pragma once

#include <limits>

#include "formats/hdf5/hdf5_handle.hpp"

namespace faro::hdf5 {

struct RowRange {
  std::uint64_t begin = 0;
  std::uint64_t end = std::numeric_limits<std::uint64_t>::max();
};

/// One entry of a virtual dataset, which maps a selection of it to one of a source dataset.
class VirtualMapping {
 public:
  VirtualMapping(hid_t creation_properties, std::size_t index, const std::string& action);

  /// As in "x in source.h5".
  std::string describe_source() const { return dataset_name_ + " in " + file_name_; }
  const std::string& get_dataset_name() const { return dataset_name_; }

  bool may_overlap(RowRange rows) const;

  /// Opens the file that HDF5 would open, with the access properties that it would use.
  Handle open_source_file(hid_t virtual_dataset) const;

  /// Throws if the source dataset lacks some of the mapped elements.
  void check_source_extent(hid_t source_dataset) const;

 private:
  std::string file_name_;
  std::string dataset_name_;
  Handle virtual_space_;
  Handle source_space_;
};

}  // namespace faro::hdf5
