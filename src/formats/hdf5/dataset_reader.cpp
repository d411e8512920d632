#include "formats/hdf5/dataset_reader.hpp"

#include <fmt/format.h>

namespace faro::hdf5 {

void DatasetReader::set_memory_type(hid_t element_type) {
  memory_type_ = source_.make_memory_type(element_type);
  // Without a conversion buffer, HDF5 allocates and clears one in each call.
  const Handle file_type(H5Dget_type(source_.dataset), action_);
  const std::size_t size =
      std::max(slice_bytes, H5Tget_size(file_type) + H5Tget_size(memory_type_));
  transfer_properties_ = Handle(H5Pcreate(H5P_DATASET_XFER), action_);
  check_call(
      H5Pset_buffer(transfer_properties_, size, conversion_buffer_.reserve_tail(size), nullptr),
      action_);
}

void DatasetReader::read_elements(const Hyperslab& hyperslab, char* destination) const {
  const Selection rows(source_.dataset, hyperslab);
  check_call(H5Dread(source_.dataset, memory_type_, rows.memory_space, rows.file_space,
                     transfer_properties_, destination),
             action_);
}

std::unique_ptr<ColumnReader> open_dataset_reader(SourceColumn source,
                                                  const detail::ColumnRequest& request,
                                                  ReadSettings settings) {
  const bool is_text = request.type.kind == Kind::text;
  check_value_type(source.get_stored_type(), request.type, source.description);
  if (!request.is_whole_row && source.elements_per_row != 1 && !source.element_index &&
      source.character_count == 0) {
    throw Error(fmt::format("{} has {} values per row; specify one, as in DATASET/0",
                            source.description, source.elements_per_row));
  }
  const std::size_t width = is_text ? H5Tget_size(source.element_type) : request.type.width;
  if (width * source.elements_per_row > settings.record_limit)
    detail::throw_record_too_large(settings.record_limit);
  CfEncoding encoding(source, settings.mode);
  if (is_text) return open_text_reader(std::move(source), std::move(encoding), settings);
  return open_number_reader(std::move(source), std::move(encoding), request.type);
}

}  // namespace faro::hdf5
