#include "util/file_system.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/limits.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstring>
#include <deque>
#include <map>

#include "util/file.hpp"
#include "util/strings.hpp"

namespace faro {
namespace {

namespace fs = std::filesystem;

struct stat read_file_status(const fs::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) throw_errno("read the attributes of", path.native());
  return status;
}

/// ACLs are in the `system` namespace. The namespaces of security modules and file systems have
/// attributes that only the kernel may set, so those are copied only where it is permitted.
bool is_required_attribute(std::string_view name) {
  return name.starts_with("user.") ||
         (name.starts_with("system.") && name.find("acl") != name.npos);
}

std::map<std::string, std::string> read_extended_attributes(const fs::path& path) {
  std::string names(XATTR_LIST_MAX, '\0');
  const ssize_t list_size = listxattr(path.c_str(), names.data(), names.size());
  if (list_size < 0 && errno != ENOTSUP && errno != ENOSYS)
    throw_errno("read the attributes of", path.native());
  if (list_size <= 0) return {};
  names.resize(static_cast<std::size_t>(list_size) - 1);

  std::map<std::string, std::string> attributes;
  std::string value(XATTR_SIZE_MAX, '\0');
  for (const std::string_view name : split_at(names, '\0')) {
    const ssize_t size =
        getxattr(path.c_str(), std::string(name).c_str(), value.data(), value.size());
    if (size >= 0) {
      attributes.emplace(name, value.substr(0, static_cast<std::size_t>(size)));
    } else if (errno != ENODATA && errno != ENOTSUP && is_required_attribute(name)) {
      throw_errno("read the attributes of", path.native());
    }
  }
  return attributes;
}

void copy_extended_attributes(const fs::path& source, const fs::path& target) {
  const auto attributes = read_extended_attributes(source);
  const auto inherited = read_extended_attributes(target);
  for (const auto& [name, value] : inherited) {
    if (is_required_attribute(name) && !attributes.contains(name) &&
        removexattr(target.c_str(), name.c_str()) != 0) {
      throw_errno("remove the inherited attribute " + name + " of", target.native());
    }
  }
  for (const auto& [name, value] : attributes) {
    if (inherited.contains(name) && inherited.at(name) == value) continue;
    if (setxattr(target.c_str(), name.c_str(), value.data(), value.size(), 0) != 0 &&
        is_required_attribute(name)) {
      throw_errno("preserve the attribute " + name + " of", source.native());
    }
  }
}

/// Whether the group affects who may access the directory, or the group of new files in it.
bool is_group_significant(mode_t mode) {
  return (mode & S_ISGID) != 0 || (mode & S_IRWXG) >> 3 != (mode & S_IRWXO);
}

struct statfs read_file_system_status(const fs::path& path) {
  struct statfs status {};
  if (statfs(path.c_str(), &status) != 0) throw_errno("examine the file system of", path.native());
  return status;
}

/// Whether files in `directory` have extents on a device. An overlay forwards FIEMAP to its upper
/// layer, whose path is usually not visible inside a container.
bool supports_extent_map(const fs::path& directory) {
  std::string path = directory / ".faro-XXXXXX";
  const File probe(mkostemp(path.data(), O_CLOEXEC), "");
  if (!probe.is_open()) return false;
  unlink(path.c_str());
  fiemap request{};
  request.fm_length = 1;
  return ioctl(probe.get_descriptor(), FS_IOC_FIEMAP, &request) == 0;
}

std::uint64_t get_lustre_stripe_size(const fs::path& directory) {
  // The start of lov_user_md_v1 and lov_user_md_v3, in <linux/lustre/lustre_user.h>.
  struct {
    std::uint32_t magic, pattern;
    std::uint64_t object_id, object_sequence;
    std::uint32_t stripe_size;
  } layout{};
  std::string attribute(XATTR_SIZE_MAX, '\0');
  getxattr(directory.c_str(), "lustre.lov", attribute.data(), attribute.size());
  std::memcpy(&layout, attribute.data(), sizeof layout);
  const bool is_plain_layout = layout.magic == 0x0BD10BD0 || layout.magic == 0x0BD30BD0;
  // For a composite or default layout: a multiple of the usual stripe sizes, 1 MiB and 4 MiB.
  return is_plain_layout && layout.stripe_size > 0 ? layout.stripe_size : 4 << 20;
}

}  // namespace

void copy_directory_attributes(const fs::path& source, const fs::path& target) {
  const struct stat expected = read_file_status(source);
  const struct stat actual = read_file_status(target);
  if (actual.st_gid != expected.st_gid &&
      chown(target.c_str(), static_cast<uid_t>(-1), expected.st_gid) != 0 &&
      is_group_significant(expected.st_mode)) {
    throw_errno(fmt::format("preserve group {} of", expected.st_gid), source.native());
  }
  // The mode is set first, because chmod may rewrite an NFSv4 ACL.
  if (actual.st_mode != expected.st_mode && chmod(target.c_str(), expected.st_mode & ALLPERMS) != 0)
    throw_errno("preserve the mode of", source.native());
  copy_extended_attributes(source, target);
  if (actual.st_uid != expected.st_uid) {  // Only root may change the owner.
    [[maybe_unused]] const int ignored =
        chown(target.c_str(), expected.st_uid, static_cast<gid_t>(-1));
  }
}

bool is_mount_point(const fs::path& directory) {
  // STATX_ATTR_MOUNT_ROOT, which also detects bind mounts. Linux has it only since 5.8.
  constexpr std::uint64_t mount_root_attribute = 0x2000;
  struct statx status {};
  statx(AT_FDCWD, directory.c_str(), 0, 0, &status);
  return (status.stx_attributes & mount_root_attribute) != 0 ||
         read_file_status(directory).st_dev != read_file_status(directory / "..").st_dev;
}

bool may_be_memory_backed(const fs::path& directory) {
  const auto type = read_file_system_status(directory).f_type;
  return type == TMPFS_MAGIC || type == RAMFS_MAGIC ||
         (type == OVERLAYFS_SUPER_MAGIC && !supports_extent_map(directory));
}

std::uint64_t get_stripe_size(const fs::path& directory) {
  constexpr int lustre_magic = 0x0BD00BD0;
  const struct statfs status = read_file_system_status(directory);
  if (status.f_type == lustre_magic) return get_lustre_stripe_size(directory);
  return static_cast<std::uint64_t>(std::max<std::int64_t>(status.f_bsize, 1));
}

bool does_syncfs_report_errors() {
  utsname kernel{};
  return uname(&kernel) == 0 && strverscmp(kernel.release, "5.8") >= 0;
}

bool path_traverses_directory(const fs::path& path, const fs::path& directory) {
  constexpr int max_link_count = 40;  // The kernel's limit.
  const struct stat directory_status = read_file_status(directory);
  const fs::path absolute_path = fs::absolute(path);
  std::deque<fs::path> components(absolute_path.begin(), absolute_path.end());
  fs::path resolved;
  for (int link_count = 0; !components.empty() && link_count <= max_link_count;) {
    resolved /= components.front();  // The component "/" restarts at the root.
    components.pop_front();
    struct stat status {};
    if (lstat(resolved.c_str(), &status) != 0) return false;
    if (S_ISLNK(status.st_mode)) {
      const fs::path link_target = fs::read_symlink(resolved);
      components.insert(components.begin(), link_target.begin(), link_target.end());
      resolved = resolved.parent_path();
      ++link_count;
    } else if (status.st_dev == directory_status.st_dev &&
               status.st_ino == directory_status.st_ino) {
      if (components.empty() || (components.front() != ".." && components.front() != "."))
        return true;
    }
  }
  return false;
}

bool is_nfs_placeholder(const fs::path& path) {
  constexpr std::string_view prefix = ".nfs";
  constexpr std::size_t min_digit_count = 8;
  const std::string name = path.filename();
  return name.starts_with(prefix) && name.size() >= prefix.size() + min_digit_count &&
         name.find_first_not_of("0123456789abcdef", prefix.size()) == std::string::npos;
}

}  // namespace faro
