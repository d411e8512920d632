#include "util/file.hpp"

#include <faro/detail/util/errors.hpp>
#include <faro/error.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

namespace faro {
namespace {

template <class OnChunk>
void read_in_chunks(const std::string& path, OnChunk on_chunk) {
  const File file = File::open(path);
  std::string chunk(1 << 16, '\0');
  while (const ssize_t byte_count =
             TEMP_FAILURE_RETRY(read(file.get_descriptor(), chunk.data(), chunk.size()))) {
    if (byte_count < 0) throw_errno("read", path);
    on_chunk(std::string_view(chunk.data(), static_cast<std::size_t>(byte_count)));
  }
}

}  // namespace

void throw_errno(std::string_view action, std::string_view path) {
  throw Error(fmt::format("cannot {} {}: {}", action, path, std::strerror(errno)));
}

File::File(std::string path, int flags, mode_t mode)
    : descriptor_(::open(path.c_str(), flags | O_CLOEXEC, mode)), name_(std::move(path)) {
  if (!is_open()) throw_errno((flags & O_CREAT) != 0 ? "create" : "open", name_);
}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(name_, other.name_);
  return *this;
}

File::~File() {
  if (is_open()) ::close(descriptor_);
}

File File::open(std::string path) { return {std::move(path), O_RDONLY}; }

File File::create(std::string path, mode_t mode) {
  return {std::move(path), O_WRONLY | O_CREAT | O_TRUNC, mode};
}

File File::create_unnamed(const std::string& directory) {
  int descriptor = ::open(directory.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, private_file_mode);
  if (descriptor < 0) {  // NFS and Lustre lack O_TMPFILE.
    std::string path = directory + "/.faro-XXXXXX";
    descriptor = mkostemp(path.data(), O_CLOEXEC);
    if (descriptor < 0) throw_errno("create a scratch file in", directory);
    unlink(path.c_str());
  }
  return {descriptor, "the scratch file in " + directory};
}

std::size_t File::read_at(std::uint64_t offset, char* destination, std::size_t size) const {
  std::size_t total_bytes = 0;
  while (total_bytes < size) {
    const ssize_t byte_count =
        TEMP_FAILURE_RETRY(pread(descriptor_, destination + total_bytes, size - total_bytes,
                                 static_cast<off_t>(offset + total_bytes)));
    if (byte_count < 0) throw_errno("read", name_);
    if (byte_count == 0) break;
    total_bytes += static_cast<std::size_t>(byte_count);
  }
  return total_bytes;
}

void File::write_at(std::uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t byte_count = TEMP_FAILURE_RETRY(
        pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset)));
    if (byte_count < 0) throw_errno("write", name_);
    bytes.remove_prefix(static_cast<std::size_t>(byte_count));
    offset += static_cast<std::uint64_t>(byte_count);
  }
}

void File::sync() const {
  // EINVAL: this file system does not support fsync on a directory.
  if (fsync(descriptor_) != 0 && errno != EINVAL) throw_errno("write", name_);
}

void File::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0) throw_errno("write", name_);
}

std::string read_file(const std::string& path) {
  std::string contents;
  read_in_chunks(path, [&](std::string_view chunk) {
    if (contents.size() + chunk.size() > detail::max_record_bytes)
      throw Error(path + " is larger than the limit of 1 GiB");
    contents += chunk;
  });
  return contents;
}

void write_synced_file(const std::string& path, std::string_view bytes, mode_t mode) {
  File file = File::create(path, mode);
  file.write_at(0, bytes);
  file.sync();
  file.close();
}

Checksum compute_file_checksum(const std::string& path) {
  Checksum checksum;
  read_in_chunks(path, [&](std::string_view chunk) { checksum.append(chunk); });
  return checksum;
}

}  // namespace faro
