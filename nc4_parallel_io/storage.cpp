#include "nc4_parallel_io/storage.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <stdexcept>
#include <utility>
#include <vector>

#include "common/base/text.hpp"
#include "common/run/watchdog.hpp"
#include "nc4_parallel_io/decomposition.hpp"

namespace shakedown::nc4 {
namespace {

void write_back(int fd, Range range, unsigned flags) {
  heartbeat("sync_file_range");
  if (sync_file_range(fd, static_cast<off_t>(range.start),
                      static_cast<off_t>(range.end - range.start), flags) == 0) {
    return;
  }
  // The kernel tells each descriptor of a failed write once, so fsync would not repeat it.
  const bool unsupported = errno == ENOSYS || errno == EINVAL || errno == EOPNOTSUPP ||
                           errno == ESPIPE || errno == EPERM;
  if (!unsupported) throw_io_error("sync_file_range", errno);
}

template <class Byte, class Call>
void move_whole(const char* name, Call call, int fd, Byte* data, Range range) {
  while (range.start < range.end) {
    heartbeat(name);
    const ssize_t moved = call(fd, data, range.end - range.start, static_cast<off_t>(range.start));
    if (moved < 0 && errno == EINTR) continue;
    if (moved < 0) throw_io_error(name, errno);
    if constexpr (!std::is_const_v<Byte>) {
      // What was lost from the end of a file reads as a hole does, and so fails the check.
      if (moved == 0) return static_cast<void>(std::memset(data, 0, range.end - range.start));
    }
    if (moved == 0) throw std::runtime_error(io_error_text(name, 0, "nothing was written"));
    data += moved;
    range.start += moved;
  }
}

template <class Attempt>
int try_on(const std::string& name, int flags, Attempt succeeds) {
  heartbeat("open");
  const int fd = open(name.c_str(), flags | O_CLOEXEC);
  if (fd < 0) return errno;
  const int error = succeeds(fd) ? 0 : errno;
  close(fd);
  return error;
}

}  // namespace

bool is_in_memory(const Mount& mount, const std::string& name) {
  if (is_ram_disk(mount)) return true;
  // An overlay's upper layer may be out of sight, but it is asked where a file's blocks are.
  const auto has_blocks = [](int fd) {
    fiemap map{};
    map.fm_length = FIEMAP_MAX_OFFSET;
    return ioctl(fd, FS_IOC_FIEMAP, &map) == 0;
  };
  return mount.type == "overlay" && try_on(name, O_RDONLY, has_blocks) == EOPNOTSUPP;
}

bool caches_only_in_page_cache(const std::string& filesystem) {
  return contains(split("ext2 ext3 ext4 xfs btrfs f2fs overlay nfs nfs4 lustre ceph", ' '),
                  filesystem);
}

bool has_hidden_stripes(const std::string& filesystem) {
  return contains(split("beegfs pvfs2 panfs fuse.daos dvs", ' '), filesystem);
}

std::uint64_t free_bytes() {
  std::error_code error;
  const std::filesystem::space_info space = std::filesystem::space(".", error);
  // ramfs and some FUSE file systems state no size.
  return error || space.capacity == 0 ? UINT64_MAX : space.available;
}

bool disk_is_full() { return free_bytes() < mebibyte; }

std::string io_error_text(const char* call, int error, const std::string& library_words) {
  const std::string words = library_words.empty() ? std::strerror(error) : library_words;
  const auto is = [&](int cause) {
    return error == cause || words.find(std::strerror(cause)) != std::string::npos;
  };
  std::error_code ignored;
  const std::string directory = printable(std::filesystem::current_path(ignored).string());
  if (is(ENOSPC) || is(EDQUOT) || disk_is_full()) {
    return fmt::format("the disk is full{}: {} failed in {}; make room, or choose another --dir",
                       is(EDQUOT) ? " (quota exceeded)" : "", call, directory);
  }
  std::string message = fmt::format("{} failed in {}: {}", call, directory, printable(words));
  for (const int cause : {EIO, EROFS, ESTALE, EFBIG, ENOMEM}) {
    if (error == cause && message.find(std::strerror(cause)) == std::string::npos) {
      message += fmt::format(" ({})", std::strerror(cause));
    }
  }
  return message;
}

void throw_io_error(const char* call, int error) {
  throw std::runtime_error(io_error_text(call, error));
}

int try_to_lock(const std::string& name, std::uint64_t byte) {
  return try_on(name, O_WRONLY, [&](int fd) {
    struct flock lock {};
    lock.l_type = F_WRLCK;
    lock.l_start = static_cast<off_t>(byte);
    lock.l_len = 1;
    heartbeat("fcntl");
    return fcntl(fd, F_SETLK, &lock) == 0;
  });
}

// Some file systems accept the flag, and refuse the first call.
int try_direct_io(const std::string& name) {
  return try_on(name, O_RDWR | O_DIRECT, [](int fd) {
    alignas(block_bytes) std::array<char, block_bytes> block{};
    heartbeat("pwrite");
    return pwrite(fd, block.data(), block.size(), 0) >= 0 &&
           pread(fd, block.data(), block.size(), 0) >= 0;
  });
}

Descriptor::Descriptor(const std::string& name, int flags) {
  heartbeat("open");
  fd_ = open(name.c_str(), flags | O_CLOEXEC, 0666);
  if (fd_ < 0) throw_io_error("open", errno);
}

Descriptor::~Descriptor() {
  if (fd_ >= 0) ::close(fd_);
}

void Descriptor::close() {
  heartbeat("close");
  if (::close(std::exchange(fd_, -1)) != 0) throw_io_error("close", errno);
}

std::uint64_t Descriptor::size() const {
  struct stat status {};
  heartbeat("fstat");
  if (fstat(fd_, &status) != 0) throw_io_error("fstat", errno);
  return status.st_size;
}

void Descriptor::write(const void* data, Range range) const {
  move_whole("pwrite", pwrite, fd_, static_cast<const char*>(data), range);
}

void Descriptor::read(void* data, Range range) const {
  move_whole("pread", pread, fd_, static_cast<char*>(data), range);
}

void Descriptor::reserve(std::uint64_t bytes) const {
  heartbeat("fallocate");
  struct statfs disk {};
  if (fstatfs(fd_, &disk) != 0) return;
  if (disk.f_type != EXT4_SUPER_MAGIC && disk.f_type != XFS_SUPER_MAGIC) return;
  // The writes report a lack of room.
  if (fallocate(fd_, 0, 0, static_cast<off_t>(bytes)) != 0 && errno == EIO)
    throw_io_error("fallocate", EIO);
}

void Descriptor::start_write_back(Range range) const {
  write_back(fd_, range, SYNC_FILE_RANGE_WRITE);
}

void Descriptor::await_write_back(Range range) const {
  write_back(fd_, range,
             SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER);
}

void Descriptor::write_back_all() const {
  constexpr std::uint64_t window = 256 * mebibyte;
  for (std::uint64_t start = 0, end = size(); start < end + window; start += window) {
    if (start < end) start_write_back({start, start + window});
    if (start > 0) await_write_back({start - window, start});
  }
}

void Descriptor::sync() const {
  heartbeat("fsync");
  if (fsync(fd_) != 0) throw_io_error("fsync", errno);
}

void Descriptor::evict(Range range) const {
  heartbeat("posix_fadvise");
  // cached_fraction() tells whether it worked.
  posix_fadvise(fd_, static_cast<off_t>(range.start), static_cast<off_t>(range.end - range.start),
                POSIX_FADV_DONTNEED);
}

double Descriptor::cached_fraction() const {
  constexpr std::uint64_t window = 16 * mebibyte, most_windows = 256;
  const std::uint64_t page = sysconf(_SC_PAGESIZE), end = size();
  const std::uint64_t stride = window * (end / (window * most_windows) + 1);
  double cached = 0, seen = 0;
  for (std::uint64_t offset = 0; offset < end; offset += stride) {
    heartbeat("mincore");
    const std::uint64_t bytes = std::min(window, end - offset);
    void* map = mmap(nullptr, bytes, PROT_READ, MAP_SHARED, fd_, static_cast<off_t>(offset));
    if (map == MAP_FAILED) return 1;
    std::vector<unsigned char> pages((bytes + page - 1) / page);
    const bool told = mincore(map, bytes, pages.data()) == 0;
    munmap(map, bytes);
    if (!told) return 1;
    for (const unsigned char flags : pages) cached += flags & 1;
    seen += static_cast<double>(pages.size());
  }
  return seen > 0 ? cached / seen : 1;
}

}  // namespace shakedown::nc4
