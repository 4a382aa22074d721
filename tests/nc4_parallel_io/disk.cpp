// A disk that misbehaves under the miniapp's files, whichever library moves the data.
//
// DISK_FAULT names the fault. It strikes DISK_RANK (every rank by default) in the files whose names
// end in DISK_FILE (by default the timed file of each case). With DISK_LOG, calls are logged there.
// DISK_PACE is the milliseconds that each write of data takes on every rank, healthy or not,
// and DISK_READ_PACE each read.
#include <fcntl.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <atomic>
#include <bitset>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/interpose.hpp"

namespace {

std::string_view setting(const char* name, const char* fallback) {
  const char* text = std::getenv(name);
  return text != nullptr ? text : fallback;
}

long rank() {
  return environment_number("OMPI_COMM_WORLD_RANK", environment_number("PMI_RANK", 0));
}

bool is_target(std::string_view path) { return path.ends_with(setting("DISK_FILE", "-1.part")); }

bool is_target(int fd) {
  char link[64], path[4096];
  std::snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
  const ssize_t length = readlink(link, path, sizeof path);
  return length > 0 && is_target(std::string_view(path, length));
}

bool is_fault_here(std::string_view fault) {
  return setting("DISK_FAULT", "") == fault && environment_number("DISK_RANK", rank()) == rank();
}

bool strikes(std::string_view fault, int fd) { return is_fault_here(fault) && is_target(fd); }

void log(const char* call, int fd, long offset = 0, long bytes = 0) {
  const char* path = std::getenv("DISK_LOG");
  if (path == nullptr || !is_target(fd)) return;
  const int file = open(path, O_WRONLY | O_APPEND | O_CREAT, 0644);
  dprintf(file, "%ld %s %ld %ld\n", rank(), call, offset, bytes);
  close(file);
}

std::atomic<bool> full = false, unlinked = false;
constexpr std::size_t least_data_bytes = 8192;

// 256 random bytes have about 162 values, and metadata has far fewer.
bool is_random(const void* data) {
  std::bitset<256> seen;
  for (int i = 0; i < 256; ++i) seen.set(static_cast<const unsigned char*>(data)[i]);
  return seen.count() > 120;
}

// Whether these start with netCDF's fill value, or with a field: random, or waves of ints or
// floats.
bool is_data(const void* data, std::size_t bytes) {
  if (bytes < least_data_bytes) return false;
  std::uint32_t word = 0;
  std::memcpy(&word, data, sizeof word);
  return word == 0x80000001 || word >> 20 == 0x008 || word >> 20 == 0x4b0 || is_random(data);
}

bool is_direct(int fd) { return (fcntl(fd, F_GETFL) & O_DIRECT) != 0; }

int fail(int error) {
  errno = error;
  return -1;
}

}  // namespace

extern "C" {

int open(const char* path, int flags, ...) {
  if ((flags & O_DIRECT) != 0 && is_fault_here("no_direct")) return fail(EINVAL);
  if ((flags & O_CREAT) == 0 && (flags & O_TMPFILE) != O_TMPFILE) return NEXT(open)(path, flags);
  if (is_fault_here("quota_at_create") && is_target(path)) return fail(EDQUOT);
  if (is_fault_here("signal_at_create") && is_target(path)) {
    // The run has begun to end once it has tried to remove the file.
    raise(SIGTERM);
    while (!unlinked) usleep(1000);
  }
  std::va_list rest;
  va_start(rest, flags);
  const auto mode = va_arg(rest, mode_t);
  va_end(rest);
  return NEXT(open)(path, flags, mode);
}

int unlink(const char* path) noexcept {
  const int code = NEXT(unlink)(path);
  if (is_target(path)) unlinked = true;
  return code;
}

ssize_t pwrite(int fd, const void* data, size_t bytes, off_t offset) {
  const char* kind = is_data(data, bytes) ? "write" : "write_other";
  log(is_direct(fd) ? "direct_write" : kind, fd, offset, static_cast<long>(bytes));
  if (strikes("full_at_metadata", fd)) return fail(ENOSPC);
  if (!is_data(data, bytes)) return NEXT(pwrite)(fd, data, bytes, offset);
  if (strikes("full", fd)) return fail(ENOSPC);
  if (strikes("quota", fd)) return fail(EDQUOT);
  if (strikes("broken", fd)) return fail(EIO);
  if (strikes("lose", fd)) return static_cast<ssize_t>(bytes);
  if (strikes("stuck_and_full", fd)) {
    full = true;
    while (true) pause();
  }
  while (strikes("stuck_write", fd)) {
    log("stuck", fd);
    pause();
  }
  if (is_target(fd)) usleep(1000 * environment_number("DISK_PACE", 0));
  if (strikes("slow_write", fd)) usleep(300'000);
  if (strikes("crawl", fd)) usleep(1'200'000);
  if (strikes("flip", fd)) {
    constexpr std::size_t page = 4096;  // for an MPI that writes with O_DIRECT
    std::vector<char> room(bytes + page);
    char* changed = room.data() + page - reinterpret_cast<std::uintptr_t>(room.data()) % page;
    std::memcpy(changed, data, bytes);
    changed[bytes / 8 * 4] ^= 1;
    return NEXT(pwrite)(fd, changed, bytes, offset);
  }
  return NEXT(pwrite)(fd, data, bytes, offset);
}

ssize_t pread(int fd, void* data, size_t bytes, off_t offset) {
  log(bytes < least_data_bytes ? "read_metadata"
      : is_direct(fd)          ? "direct_read"
                               : "read",
      fd, offset, static_cast<long>(bytes));
  const ssize_t moved = NEXT(pread)(fd, data, bytes, offset);
  if (moved > 0 && is_data(data, moved) && is_target(fd))
    usleep(1000 * environment_number("DISK_READ_PACE", 0));
  while (moved > 0 && is_data(data, moved) && strikes("stuck_read", fd)) pause();
  if (moved > 0 && is_data(data, moved) && strikes("slow_read", fd)) usleep(300'000);
  return moved;
}

// Open MPI's way to write.
ssize_t pwritev(int fd, const iovec* parts, int count, off_t offset) {
  if (!is_target(fd) || count == 0) return NEXT(pwritev)(fd, parts, count, offset);
  ssize_t total = 0;
  for (int i = 0; i < count; ++i) {
    const ssize_t written = pwrite(fd, parts[i].iov_base, parts[i].iov_len, offset + total);
    if (written < 0) return written;
    total += written;
  }
  return total;
}

ssize_t preadv(int fd, const iovec* parts, int count, off_t offset) {
  if (count == 1) return pread(fd, parts->iov_base, parts->iov_len, offset);
  return NEXT(preadv)(fd, parts, count, offset);
}

int fsync(int fd) {
  log("sync", fd);
  if (strikes("full_at_sync", fd)) return fail(ENOSPC);
  while (strikes("stuck_sync", fd)) pause();
  if (strikes("slow_sync", fd)) usleep(300'000);
  return NEXT(fsync)(fd);
}

int posix_fadvise(int fd, off_t offset, off_t bytes, int advice) noexcept {
  if (advice == POSIX_FADV_DONTNEED) log(bytes == 0 ? "evict" : "drop", fd, offset, bytes);
  return strikes("sticky_cache", fd) ? 0 : NEXT(posix_fadvise)(fd, offset, bytes, advice);
}

int sync_file_range(int fd, off_t offset, off_t bytes, unsigned flags) {
  log("write_back", fd, offset, bytes);
  if ((flags & SYNC_FILE_RANGE_WAIT_AFTER) != 0 && strikes("broken_write_back", fd))
    return fail(EIO);
  return NEXT(sync_file_range)(fd, offset, bytes, flags);
}

int fallocate(int fd, int mode, off_t offset, off_t bytes) {
  return strikes("broken_reserve", fd) ? fail(EIO) : NEXT(fallocate)(fd, mode, offset, bytes);
}

int fcntl(int fd, int command, ...) {
  if ((command == F_SETLK || command == F_SETLKW) && is_fault_here("no_locks")) return fail(ENOSYS);
  std::va_list rest;
  va_start(rest, command);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  return NEXT(fcntl)(fd, command, argument);
}

// DISK_LAYOUT names a file that holds every file's Lustre layout.
ssize_t getxattr(const char* path, const char* name, void* value, size_t bytes) noexcept {
  const char* layout = std::getenv("DISK_LAYOUT");
  if (layout == nullptr || std::string_view(name) != "lustre.lov") {
    return NEXT(getxattr)(path, name, value, bytes);
  }
  const int file = open(layout, O_RDONLY);
  const ssize_t length = read(file, value, bytes);
  close(file);
  return length;
}

// DISK_FREE is the free space that the disk claims, in bytes.
int statvfs(const char* path, struct statvfs* status) noexcept {
  const int code = NEXT(statvfs)(path, status);
  if (const long bytes = environment_number("DISK_FREE", -1); code == 0 && bytes >= 0) {
    status->f_bavail = bytes / status->f_frsize;
  }
  if (full) status->f_bavail = 0;
  return code;
}
}
