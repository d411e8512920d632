#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "util/checksum.hpp"

namespace faro {

inline constexpr mode_t default_file_mode = 0666;
inline constexpr mode_t private_file_mode = 0600;

/// Throws "cannot ACTION PATH: " followed by strerror(errno).
[[noreturn]] void throw_errno(std::string_view action, std::string_view path);

/// An open file or directory. Every failure throws an Error that names it.
class File {
 public:
  File() = default;
  /// `flags` and `mode` are those of open(2).
  File(std::string path, int flags, mode_t mode = default_file_mode);
  /// Takes ownership of `descriptor`.
  File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}
  File(File&& other) noexcept { *this = std::move(other); }
  File& operator=(File&& other) noexcept;
  ~File();

  static File open(std::string path);
  static File create(std::string path, mode_t mode = default_file_mode);
  /// Creates an unlinked file, whose space is freed even if the process is killed.
  static File create_unnamed(const std::string& directory);

  bool is_open() const { return descriptor_ >= 0; }
  int get_descriptor() const { return descriptor_; }
  const std::string& name() const { return name_; }

  /// Reads fewer bytes than `size` only at the end of the file.
  std::size_t read_at(std::uint64_t offset, char* destination, std::size_t size) const;
  void write_at(std::uint64_t offset, std::string_view bytes) const;
  void sync() const;
  /// Quota and NFS errors may be reported only here.
  void close();

 private:
  int descriptor_ = -1;
  std::string name_;
};

/// Reads until end of file, so `path` may be a pipe or in /proc. Throws above 1 GiB.
std::string read_file(const std::string& path);
void write_synced_file(const std::string& path, std::string_view bytes,
                       mode_t mode = default_file_mode);
Checksum compute_file_checksum(const std::string& path);

}  // namespace faro
