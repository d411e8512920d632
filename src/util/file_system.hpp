// Operations on paths and directories that std::filesystem lacks.
#pragma once

#include <cstdint>
#include <filesystem>

namespace faro {

/// Gives the directory `target` the group, mode, ACLs and extended attributes of `source`, and its
/// owner if that is permitted. Throws if access rights or a user's attributes would be lost.
void copy_directory_attributes(const std::filesystem::path& source,
                               const std::filesystem::path& target);

bool is_mount_point(const std::filesystem::path& directory);

/// Whether new files in `directory` may be stored in RAM: on a tmpfs, a ramfs, or an overlay whose
/// upper layer is not known to be a disk.
bool may_be_memory_backed(const std::filesystem::path& directory);

/// The stripe size of new files in `directory`, or the block size if files are not striped.
std::uint64_t get_stripe_size(const std::filesystem::path& directory);

/// Whether syncfs reports write errors, as it does since Linux 5.8.
bool does_syncfs_report_errors();

/// Whether opening `path` looks up an entry of `directory`, directly or through symbolic links.
bool path_traverses_directory(const std::filesystem::path& path,
                              const std::filesystem::path& directory);

/// Whether an NFS client gave this name to a file that was unlinked while open. The file cannot be
/// moved or removed, and disappears when it is closed.
bool is_nfs_placeholder(const std::filesystem::path& path);

}  // namespace faro
