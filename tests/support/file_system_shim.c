// A library for LD_PRELOAD that makes a local file system behave like NFS: flock excludes nothing,
// there is no RENAME_EXCHANGE or O_TMPFILE, an unlinked scratch file keeps a name until exit, and
// a checkpoint's blocks cannot be removed while any process has them open.
//   SHIM_LUSTRE=N        emulates Lustre mounted with noflock instead, with a stripe size of N
//   bytes. SHIM_BOOT_ID_FILE    replaces the kernel's boot id, so the process appears to be on
//   another node. SHIM_KERNEL_RELEASE  replaces the kernel's release in uname. SHIM_KILL_AT=N kills
//   the process before its Nth rename. SHIM_DISKLESS        reports a tmpfs for every path that
//   does not contain "out". SHIM_FSYNC_ERROR=S   fails fsync with EDQUOT for the files whose path
//   contains S. SHIM_WRITE_ERROR=S   fails a write with EDQUOT if the data contains S.
//   SHIM_OPEN_LOG        names a file to which the path of each read-only open is appended.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#define NEXT(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

static const char placeholder_name[] = ".nfs000000000001";
static int placeholder_directory = -1;

static int fail_with(int error) {
  errno = error;
  return -1;
}

static int is_lustre(void) { return getenv("SHIM_LUSTRE") != NULL; }

// Only the working directory is emulated, and not MPI's shared memory or session files.
static int is_emulated_path(const char* path) {
  char directory[PATH_MAX];
  return strncmp(path, "/proc/self/fd/", 14) == 0 || path[0] != '/' ||
         (getcwd(directory, sizeof directory) && strncmp(path, directory, strlen(directory)) == 0);
}

// Returns a static buffer.
static const char* get_descriptor_path(int descriptor) {
  static __thread char path[PATH_MAX];
  char link[32];
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  const ssize_t size = readlink(link, path, sizeof path - 1);
  path[size < 0 ? 0 : size] = 0;
  return path;
}

static int is_open_in_any_process(int directory, const char* path) {
  struct stat file, candidate;
  glob_t links;
  int is_open = 0;
  if (fstatat(directory, path, &file, 0) != 0 || glob("/proc/[0-9]*/fd/*", 0, NULL, &links) != 0)
    return 0;
  for (size_t i = 0; i < links.gl_pathc && !is_open; ++i) {
    is_open = stat(links.gl_pathv[i], &candidate) == 0 && candidate.st_dev == file.st_dev &&
              candidate.st_ino == file.st_ino;
  }
  globfree(&links);
  return is_open;
}

static int is_busy(int directory, const char* path) {
  return strstr(path, placeholder_name) ||
         (!is_lustre() && strstr(path, ".blocks") && is_open_in_any_process(directory, path));
}

int flock(int descriptor, int operation) { return is_lustre() ? fail_with(ENOSYS) : 0; }

int fcntl(int descriptor, int command, ...) {
  va_list arguments;
  va_start(arguments, command);
  void* const argument = va_arg(arguments, void*);
  va_end(arguments);
  const int is_lock = command == F_GETLK || command == F_SETLK || command == F_SETLKW;
  if (is_lock && is_lustre() && is_emulated_path(get_descriptor_path(descriptor)))
    return fail_with(ENOSYS);
  return NEXT(fcntl)(descriptor, command, argument);
}

int fcntl64(int descriptor, int command, ...) __attribute__((alias("fcntl")));

int fsync(int descriptor) {
  const char* pattern = getenv("SHIM_FSYNC_ERROR");
  if (pattern != NULL && strstr(get_descriptor_path(descriptor), pattern)) return fail_with(EDQUOT);
  return NEXT(fsync)(descriptor);
}

static int is_rejected_write(int descriptor, const void* data, size_t size) {
  const char* pattern = getenv("SHIM_WRITE_ERROR");
  return pattern != NULL && get_descriptor_path(descriptor)[0] == '/' &&
         memmem(data, size, pattern, strlen(pattern)) != NULL;
}

ssize_t write(int descriptor, const void* data, size_t size) {
  return is_rejected_write(descriptor, data, size) ? fail_with(EDQUOT)
                                                   : NEXT(write)(descriptor, data, size);
}

ssize_t pwrite(int descriptor, const void* data, size_t size, off_t offset) {
  return is_rejected_write(descriptor, data, size) ? fail_with(EDQUOT)
                                                   : NEXT(pwrite)(descriptor, data, size, offset);
}

ssize_t pwritev(int descriptor, const struct iovec* buffers, int count, off_t offset) {
  for (int i = 0; i < count; ++i) {
    if (is_rejected_write(descriptor, buffers[i].iov_base, buffers[i].iov_len))
      return fail_with(EDQUOT);
  }
  return NEXT(pwritev)(descriptor, buffers, count, offset);
}

int renameat2(int source_directory, const char* source, int target_directory, const char* target,
              unsigned flags) {
  return fail_with(EINVAL);
}

int rename(const char* source, const char* target) {
  static int call_count;
  const char* kill_at = getenv("SHIM_KILL_AT");
  if (kill_at != NULL && ++call_count == atoi(kill_at)) raise(SIGKILL);
  return strstr(source, placeholder_name) ? fail_with(EBUSY) : NEXT(rename)(source, target);
}

int open(const char* path, int flags, ...) {
  va_list arguments;
  va_start(arguments, flags);
  const int mode = (flags & O_CREAT) != 0 ? va_arg(arguments, int) : 0;
  va_end(arguments);
  const char* log_path = getenv("SHIM_OPEN_LOG");
  if (log_path != NULL && (flags & O_ACCMODE) == O_RDONLY) {
    const int log = NEXT(open)(log_path, O_WRONLY | O_CREAT | O_APPEND, 0600);
    dprintf(log, "%s\n", path);
    close(log);
  }
  return (flags & O_TMPFILE) == O_TMPFILE ? fail_with(EOPNOTSUPP) : NEXT(open)(path, flags, mode);
}

int unlink(const char* path) {
  const char* name = strstr(path, "/.faro-");
  if (name == NULL || is_lustre()) return NEXT(unlink)(path);
  char directory[PATH_MAX];
  snprintf(directory, sizeof directory, "%.*s", (int)(name - path), path);
  placeholder_directory = open(directory, O_RDONLY | O_CLOEXEC);
  return renameat(AT_FDCWD, path, placeholder_directory, placeholder_name);
}

int unlinkat(int directory, const char* path, int flags) {
  return is_busy(directory, path) ? fail_with(EBUSY) : NEXT(unlinkat)(directory, path, flags);
}

int remove(const char* path) {
  return is_busy(AT_FDCWD, path) ? fail_with(EBUSY) : NEXT(remove)(path);
}

__attribute__((destructor)) static void remove_placeholder(void) {
  NEXT(unlinkat)(placeholder_directory, placeholder_name, 0);
}

int statfs(const char* path, struct statfs* status) {
  const int result = NEXT(statfs)(path, status);
  const int lustre_magic = 0x0BD00BD0;
  if (is_emulated_path(path)) status->f_type = is_lustre() ? lustre_magic : NFS_SUPER_MAGIC;
  if (getenv("SHIM_DISKLESS") != NULL && !strstr(path, "out")) status->f_type = TMPFS_MAGIC;
  return result;
}

ssize_t getxattr(const char* path, const char* name, void* value, size_t size) {
  if (!is_lustre() || strcmp(name, "lustre.lov") != 0)
    return NEXT(getxattr)(path, name, value, size);
  const uint32_t layout[8] = {
      [0] = 0x0BD10BD0, [6] = atoi(getenv("SHIM_LUSTRE"))};  // A lov_user_md_v1.
  if (size >= sizeof layout) memcpy(value, layout, sizeof layout);
  return sizeof layout;
}

int uname(struct utsname* kernel) {
  const int result = NEXT(uname)(kernel);
  const char* release = getenv("SHIM_KERNEL_RELEASE");
  if (release != NULL) snprintf(kernel->release, sizeof kernel->release, "%s", release);
  return result;
}

static const char* redirect_boot_id(const char* path) {
  const char* boot_id_file = getenv("SHIM_BOOT_ID_FILE");
  const int is_boot_id = strcmp(path, "/proc/sys/kernel/random/boot_id") == 0;
  return is_boot_id && boot_id_file != NULL ? boot_id_file : path;
}

// std::ifstream calls one of these, depending on the build of libstdc++.
FILE* fopen(const char* path, const char* mode) { return NEXT(fopen)(redirect_boot_id(path), mode); }
FILE* fopen64(const char* path, const char* mode) {
  return NEXT(fopen64)(redirect_boot_id(path), mode);
}
