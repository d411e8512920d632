#pragma once

#include "formats/hdf5/cf_encoding.hpp"
#include "formats/hdf5/column_reader.hpp"

namespace faro::hdf5 {

/// The reader of a column that is stored in one dataset.
class DatasetReader : public ColumnReader {
 public:
  std::optional<std::uint64_t> get_row_count() const final { return source_.row_count; }
  void add_storage_to(FileSet& files, RowRange rows) const final {
    files.add_storage(source_.dataset, rows, source_.description);
  }

 protected:
  DatasetReader(SourceColumn source, CfEncoding encoding)
      : source_(std::move(source)),
        encoding_(std::move(encoding)),
        action_("read " + source_.description) {}

  void set_memory_type(hid_t element_type);
  void read_elements(const Hyperslab& hyperslab, char* destination) const;

  SourceColumn source_;
  CfEncoding encoding_;
  std::string action_;
  Handle transfer_properties_;
  std::vector<std::uint8_t> is_missing_;

 private:
  Handle memory_type_;
  Buffer conversion_buffer_;
};

class NumberDatasetReader : public DatasetReader {
 public:
  /// Returns the numbers of any hyperslab, in row-major order. They remain valid until the next
  /// read.
  virtual detail::ColumnSlice read_hyperslab(const Hyperslab& hyperslab) = 0;

 protected:
  using DatasetReader::DatasetReader;
};

std::unique_ptr<ColumnReader> open_dataset_reader(SourceColumn source,
                                                  const detail::ColumnRequest& request,
                                                  ReadSettings settings);

std::unique_ptr<NumberDatasetReader> open_number_reader(SourceColumn source, CfEncoding encoding,
                                                        const Schema& type);
std::unique_ptr<ColumnReader> open_text_reader(SourceColumn source, CfEncoding encoding,
                                               ReadSettings settings);

}  // namespace faro::hdf5
