#include "formats/hdf5/shared_file.hpp"

#include <faro/text.hpp>

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/statvfs.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "comm/collectives.hpp"
#include "util/file_system.hpp"

namespace faro::hdf5 {
namespace {

constexpr std::string_view write_action = "write result.h5";
constexpr std::size_t chunk_bytes = 256 << 10;
/// Smaller datasets gain nothing from compression.
constexpr std::size_t min_compressed_bytes = 1 << 10;

/// MPI-IO does not report why a write failed, so this checks RLIMIT_FSIZE and the free disk space
/// in advance.
void check_disk_space(const std::string& path, std::uint64_t file_size,
                      std::uint64_t additional_bytes) {
  rlimit limit{};
  struct statvfs disk {};
  int error_number = 0;
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && file_size > limit.rlim_cur) error_number = EFBIG;
  if (statvfs(path.c_str(), &disk) == 0 && disk.f_blocks > 0 &&
      disk.f_bavail * disk.f_frsize < additional_bytes)
    error_number = ENOSPC;
  if (error_number != 0) throw Error("cannot write " + path + ": " + std::strerror(error_number));
}

/// The user's `striping_unit` hint takes precedence, because it sets the new file's stripe size.
std::uint64_t choose_alignment(const MpiInfo::Entries& mpi_io_hints, const std::string& directory) {
  if (const auto hint = mpi_io_hints.find("striping_unit"); hint != mpi_io_hints.end()) {
    if (const std::optional<int> size = try_parse<int>(hint->second); size > 0)
      return static_cast<std::uint64_t>(*size);
  }
  return get_stripe_size(directory);
}

/// Smaller datasets, and compressed chunks, are not aligned, so padding at most doubles the size.
std::uint64_t get_alignment_threshold(std::uint64_t alignment) {
  return std::max<std::uint64_t>(alignment, 4 * chunk_bytes);
}

/// Open MPI builds the name of a lock file from the path, in a buffer of 256 bytes. ROMIO reads the
/// text before a colon as the name of a file system driver.
std::string make_mpi_io_path(const std::filesystem::path& path, const File& parent_directory) {
  if (path.native().size() < 200 && path.native().find(':') == std::string::npos) return path;
  return fmt::format("/proc/self/fd/{}/{}", parent_directory.get_descriptor(),
                     path.filename().native());
}

/// HDF5 rejects independent writes if MPI-IO makes them visible to other ranks only after a sync,
/// which ROMIO reports for NFS since MPICH 4.1.
bool requires_collective_writes(hid_t file) {
  void* handle = nullptr;
  check_call(H5Fget_vfd_handle(file, H5P_DEFAULT, &handle), write_action);
  MPI_Info info = MPI_INFO_NULL;
  MPI_File_get_info(*static_cast<MPI_File*>(handle), &info);
  std::array<char, MPI_MAX_INFO_VAL + 1> value{};
  int is_defined = 0;
  MPI_Info_get(info, "romio_visibility_immediate", MPI_MAX_INFO_VAL, value.data(), &is_defined);
  MPI_Info_free(&info);
  return is_defined != 0 && std::string_view(value.data()) == "false";
}

Selection select_elements(hid_t dataset, hsize_t first_index, hsize_t count) {
  return {dataset, make_contiguous_hyperslab(get_extent(dataset), first_index, count)};
}

}  // namespace

SharedFile::SharedFile(Communicator& communicator, const std::string& path, bool compress,
                       std::size_t batch_size, const MpiInfo::Entries& mpi_io_hints)
    : communicator_(communicator), path_(path), compress_(compress), batch_size_(batch_size) {
  initialize_library();
  link_properties_ = Handle(H5Pcreate(H5P_LINK_CREATE), write_action);
  check_call(H5Pset_create_intermediate_group(link_properties_, 1), write_action);
  check_call(H5Pset_char_encoding(link_properties_, H5T_CSET_UTF8), write_action);
  directory_ = File::open(std::filesystem::path(path).parent_path());
  alignment_ =
      broadcast(communicator_, [&] { return choose_alignment(mpi_io_hints, directory_.name()); });
  communicator_.barrier_or_throw();
  communicator_.set_foreign_collectives(true);
  file_ = check_call(H5Fcreate(make_mpi_io_path(path, directory_).c_str(), H5F_ACC_TRUNC,
                               H5P_DEFAULT, make_access_properties(mpi_io_hints)),
                     write_action);
  is_always_collective_ =
      communicator_.all_reduce_sum(requires_collective_writes(file_) ? 1U : 0U) > 0;
}

Handle SharedFile::make_access_properties(MpiInfo::Entries mpi_io_hints) const {
  // ROMIO's data sieving needs fcntl locks, which Lustre and NFS mounts may lack.
  mpi_io_hints.try_emplace("romio_ds_write", "disable");
  const MpiInfo info(mpi_io_hints);
  Handle properties(H5Pcreate(H5P_FILE_ACCESS), write_action);
  check_call(H5Pset_fapl_mpio(properties, MPI_Comm_f2c(communicator_.get_fortran_handle()),
                              MPI_Info_f2c(info.get_fortran_handle())),
             write_action);
  check_call(H5Pset_libver_bounds(properties, H5F_LIBVER_V18, H5F_LIBVER_V18),
             write_action);  // For older MATLAB.
  check_call(H5Pset_alignment(properties, get_alignment_threshold(alignment_), alignment_),
             write_action);
  check_call(H5Pset_all_coll_metadata_ops(properties, true), write_action);
  check_call(H5Pset_coll_metadata_write(properties, true), write_action);
  return properties;
}

void SharedFile::set_attributes(const std::string& object_path, const Attributes& attributes) {
  const std::string path = '/' + object_path;
  const hid_t object =
      check_call(object_path.empty() || path_exists(file_, path, write_action)
                     ? H5Oopen(file_, path.c_str(), H5P_DEFAULT)
                     : H5Gcreate2(file_, path.c_str(), link_properties_, H5P_DEFAULT, H5P_DEFAULT),
                 write_action);
  for (const auto& [name, value] : attributes) {
    const Handle type = value.kind == Kind::text ? make_string_type(value.bytes.size())
                                                 : make_number_type(value.kind, value.width);
    const hsize_t count = value.bytes.size() / H5Tget_size(type);
    const Handle space(
        value.is_array ? H5Screate_simple(1, &count, nullptr) : H5Screate(H5S_SCALAR),
        write_action);
    const hid_t attribute = check_call(
        H5Acreate2(object, name.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT), write_action);
    check_call(H5Awrite(attribute, type, value.bytes.c_str()), write_action);
    check_call(H5Aclose(attribute), write_action);
  }
  check_call(H5Oclose(object), write_action);
  object_paths_.push_back(path);
}

Shape SharedFile::make_chunk_shape(const Shape& shape, std::size_t width) {
  return make_contiguous_tile_shape(shape, chunk_bytes / width);
}

void SharedFile::add_dataset(const Dataset& description, std::vector<ElementRange> local_ranges) {
  const auto& [path, type, shape, fill_value] = description;
  const auto dimension_count = static_cast<int>(shape.size());
  const std::uint64_t size = count_elements(shape);
  const std::size_t width = H5Tget_size(type);
  const bool is_chunked = compress_ && size * width >= min_compressed_bytes;
  const Handle creation_properties(H5Pcreate(H5P_DATASET_CREATE), write_action);
  check_call(H5Pset_fill_time(creation_properties, H5D_FILL_TIME_NEVER), write_action);
  check_call(H5Pset_obj_track_times(creation_properties, false), write_action);
  if (!fill_value.empty())
    check_call(H5Pset_fill_value(creation_properties, type, fill_value.data()), write_action);
  if (is_chunked) {
    check_call(
        H5Pset_chunk(creation_properties, dimension_count, make_chunk_shape(shape, width).data()),
        write_action);
    if (H5Tget_class(type) != H5T_STRING && width > 1)
      check_call(H5Pset_shuffle(creation_properties), write_action);
    check_call(H5Pset_deflate(creation_properties, 1), write_action);
  } else if (size * width >= min_compressed_bytes) {
    if (size * width >= get_alignment_threshold(alignment_))
      planned_size_ += alignment_ - planned_size_ % alignment_;
    planned_size_ += size * width;
    check_disk_space(path_, planned_size_, size * width);
    communicator_.barrier_or_throw();
  }
  const Handle space(H5Screate_simple(dimension_count, shape.data(), nullptr), write_action);
  const hid_t dataset = check_call(H5Dcreate2(file_, path.c_str(), type, space, link_properties_,
                                              creation_properties, H5P_DEFAULT),
                                   write_action);
  if (is_chunked || is_always_collective_) {
    write_collective(path, dataset, type, local_ranges);
  } else {
    write_independent(dataset, type, local_ranges);
  }
  communicator_.barrier_or_throw();
  check_call(H5Dclose(dataset), write_action);
  object_paths_.push_back(path);
}

void SharedFile::write_elements(hid_t dataset, hid_t type, hid_t transfer,
                                std::uint64_t first_index, std::string_view elements) {
  const Selection rows = select_elements(dataset, first_index, elements.size() / H5Tget_size(type));
  check_call(H5Dwrite(dataset, type, rows.memory_space, rows.file_space, transfer,
                      elements.empty() ? "" : elements.data()),
             write_action);
  communicator_.advance(elements.size());
}

void SharedFile::write_independent(hid_t dataset, hid_t type,
                                   std::vector<ElementRange>& local_ranges) {
  for (ElementRange& range : local_ranges) {
    for (const std::string_view block : BlockRange(*range.blocks)) {
      write_elements(dataset, type, H5P_DEFAULT, range.first_index, block);
      range.first_index += block.size() / H5Tget_size(type);
      communicator_.poll_no_throw();
    }
  }
}

// Filtered data can only be written collectively, so a rank without data makes empty writes.
void SharedFile::write_collective(const std::string& path, hid_t dataset, hid_t type,
                                  std::vector<ElementRange>& local_ranges) {
  const Handle transfer(H5Pcreate(H5P_DATASET_XFER), write_action);
  check_call(H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE), write_action);
  const Shape shape = get_extent(dataset);
  const std::size_t row_bytes = count_elements(std::span(shape).subspan(1)) * H5Tget_size(type);
  Buffer batch;
  for (auto range = local_ranges.begin();;) {
    batch.clear();
    std::uint64_t first_index = 0;
    while (range != local_ranges.end() && batch.size() < batch_size_) {
      if (batch.size() % row_bytes != 0) break;  // With more elements, it may not be a hyperslab.
      if (batch.empty()) first_index = range->first_index;
      if (range->first_index != first_index + batch.size() / H5Tget_size(type)) break;
      const std::string_view block = range->blocks->next();
      batch.append(block);
      range->first_index += block.size() / H5Tget_size(type);
      if (block.empty()) ++range;
    }
    const std::uint64_t round_bytes = communicator_.all_reduce_sum(batch.size());
    if (round_bytes == 0) return;
    const std::uint64_t max_stored_bytes =
        round_bytes + round_bytes / 64 +
        2 * chunk_bytes * static_cast<std::uint64_t>(communicator_.size());
    check_disk_space(path_, std::filesystem::file_size(path_) + max_stored_bytes, max_stored_bytes);
    communicator_.barrier_or_throw();
    write_elements(dataset, type, transfer, first_index, batch.view());
    if (!batch.empty())
      unverified_batches_.push_back(
          {path, first_index, {compute_crc32(batch.view()), batch.size()}});
  }
}

void SharedFile::close() {
  check_disk_space(path_, std::filesystem::file_size(path_), 1);
  communicator_.barrier_or_throw();
  check_call(H5Fflush(file_, H5F_SCOPE_GLOBAL), write_action);
  communicator_.barrier_or_throw();
  check_call(H5Fclose(file_), write_action);
  communicator_.barrier_or_throw();
  communicator_.set_foreign_collectives(false);
  verify_contents();
}

// Open MPI reports success for a collective write that has failed, for example over a quota.
void SharedFile::verify_contents() const {
  if (unverified_batches_.empty() && !communicator_.is_root()) return;
  constexpr std::string_view action = "read back result.h5, so the disk or a quota may be full";
  const Handle file = open_for_reading(path_);
  if (communicator_.is_root()) {  // HDF5 verifies the checksum of the metadata that it reads.
    const auto skip_attribute = [](hid_t, const char*, const H5A_info_t*, void*) { return 0; };
    for (const std::string& path : object_paths_)
      check_call(H5Aiterate_by_name(file, path.c_str(), H5_INDEX_NAME, H5_ITER_NATIVE, nullptr,
                                    skip_attribute, nullptr, H5P_DEFAULT),
                 action);
  }
  Buffer bytes;
  for (const Batch& batch : unverified_batches_) {
    const Handle dataset(H5Dopen2(file, batch.dataset.c_str(), H5P_DEFAULT), action);
    const Handle type(H5Dget_type(dataset), action);
    const Selection rows =
        select_elements(dataset, batch.first_index, batch.checksum.size / H5Tget_size(type));
    char* const destination = bytes.reserve_tail(batch.checksum.size);
    check_call(H5Dread(dataset, type, rows.memory_space, rows.file_space, H5P_DEFAULT, destination),
               action);
    if (compute_crc32({destination, batch.checksum.size}) != batch.checksum.crc)
      throw Error("result.h5 has a checksum mismatch in " + batch.dataset);
    communicator_.poll();
  }
}

}  // namespace faro::hdf5
