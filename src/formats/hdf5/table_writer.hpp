#pragma once

#include "formats/hdf5/layout.hpp"
#include "formats/hdf5/result_attributes.hpp"
#include "io/outputs.hpp"

namespace faro::hdf5 {

/// A dataset of result.h5, with the elements that this rank contributes.
struct PlannedDataset {
  SharedFile::Dataset dataset;
  std::vector<SharedFile::ElementRange> local_ranges;
};

/// Returns the datasets of the table at `group`, and adds their attributes. `parts` are in order,
/// and this rank's blocks are moved out of them.
std::vector<PlannedDataset> plan_table(const std::string& group, const RecordType& type,
                                       std::vector<TablePart>& parts, bool is_root,
                                       bool fixed_strings, ResultAttributes& attributes);

}  // namespace faro::hdf5
