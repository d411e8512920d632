#pragma once

#include <faro/attribute.hpp>

#include <map>

#include "comm/communicator.hpp"
#include "comm/mpi_info.hpp"
#include "formats/hdf5/hdf5_handle.hpp"
#include "util/file.hpp"

namespace faro::hdf5 {

/// An HDF5 file that all ranks write through MPI-IO. Every member is collective. Nothing is closed
/// in a destructor, where a collective call could block forever for a rank that has failed.
class SharedFile {
 public:
  using Attributes = std::map<std::string, AttributeValue>;

  struct Dataset {
    std::string path;
    Handle type;
    Shape shape;
    std::string fill_value{};  ///< The bytes of one element, or empty.
  };

  /// Elements that this rank holds, starting at `first_index` in row-major order. Each block is a
  /// hyperslab.
  struct ElementRange {
    std::uint64_t first_index;
    std::unique_ptr<BlockSource> blocks;
  };

  /// In a collective write, each rank contributes up to `batch_size` bytes.
  SharedFile(Communicator& communicator, const std::string& path, bool compress,
             std::size_t batch_size, const MpiInfo::Entries& mpi_io_hints);

  /// The chunks of a compressed dataset whose elements have `width` bytes.
  static Shape make_chunk_shape(const Shape& shape, std::size_t width);

  void add_dataset(const Dataset& description, std::vector<ElementRange> local_ranges);
  /// Creates a group unless `object_path` exists. The root group's path is empty.
  void set_attributes(const std::string& object_path, const Attributes& attributes);
  void close();

 private:
  /// The elements that this rank wrote in one collective call.
  struct Batch {
    std::string dataset;
    std::uint64_t first_index;
    Checksum checksum;
  };

  Handle make_access_properties(MpiInfo::Entries mpi_io_hints) const;
  void write_elements(hid_t dataset, hid_t type, hid_t transfer, std::uint64_t first_index,
                      std::string_view elements);
  void write_independent(hid_t dataset, hid_t type, std::vector<ElementRange>& local_ranges);
  void write_collective(const std::string& path, hid_t dataset, hid_t type,
                        std::vector<ElementRange>& local_ranges);
  void verify_contents() const;

  Communicator& communicator_;
  std::string path_;
  File directory_;
  bool compress_;
  bool is_always_collective_ = false;  // Whether uncompressed data is written collectively too.
  std::size_t batch_size_;
  std::uint64_t alignment_ = 1;
  Handle link_properties_;
  hid_t file_ = -1;
  std::uint64_t planned_size_ = 0;
  std::vector<Batch> unverified_batches_;
  std::vector<std::string> object_paths_;
};

}  // namespace faro::hdf5
