#pragma once

#include <cstdint>
#include <string>

// What the kernel can do and tell about the current directory and its files. No MPI.
namespace shakedown::nc4 {

struct Mount {
  std::string type, point;  // "lustre" and "/scratch"
};

// As the mount table has it. `path` must be canonical.
Mount mount_of(const std::string& path);
bool is_in_memory(const std::string& filesystem);
// False for those, such as GPFS and ZFS, that may keep data where eviction does not reach.
bool caches_only_in_page_cache(const std::string& filesystem);

std::uint64_t free_bytes();
bool disk_is_full();

// Says in those words if the disk is full. `error` is errno after the call, or 0.
std::string io_error_text(const char* call, int error, const std::string& library_words = {});
[[noreturn]] void throw_io_error(const char* call, int error);

// A descriptor of our own on a file that a library moves the data for, or on a directory.
class Descriptor {
 public:
  Descriptor(const std::string& name, int flags);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  std::uint64_t size() const;
  // Sends this node's dirty pages on their way, and does not wait for them.
  void start_write_back() const;
  // Returns when all that this node has written is durable.
  void sync() const;
  void evict() const;
  // The part of the file that is in this node's page cache, by a sample; 1 if it cannot be told.
  double cached_fraction() const;

 private:
  int fd_ = -1;
};

}  // namespace shakedown::nc4
