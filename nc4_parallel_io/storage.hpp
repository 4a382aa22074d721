#pragma once

#include <cstdint>
#include <string>

#include "nc4_parallel_io/mounts.hpp"
#include "nc4_parallel_io/traffic.hpp"

// What the kernel can do and tell about the current directory and its files. No MPI.
namespace shakedown::nc4 {

// `name` is a file that was created on it.
bool is_in_memory(const Mount& mount, const std::string& name);
// False for those, such as GPFS and ZFS, that may keep data where eviction does not reach.
bool caches_only_in_page_cache(const std::string& filesystem);
// Whether it may take MPI-IO's striping hints, with no attribute in which we could see that.
bool has_hidden_stripes(const std::string& filesystem);

std::uint64_t free_bytes();
bool disk_is_full();

// Says in those words if the disk is full. `error` is errno after the call, or 0.
std::string io_error_text(const char* call, int error, const std::string& library_words = {});
[[noreturn]] void throw_io_error(const char* call, int error);

// Each tries it on a file that exists, and returns errno, or 0.
int try_to_lock(const std::string& name, std::uint64_t byte);
int try_direct_io(const std::string& name);

// A descriptor of our own on a file, whoever moves its data, or on a directory.
class Descriptor {
 public:
  Descriptor(const std::string& name, int flags);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  std::uint64_t size() const;
  // Both move the whole range, or throw.
  void write(const void* data, Range range) const;
  void read(void* data, Range range) const;
  // Asks ext4 or XFS for the file's blocks at once. Others may take as long as to write them.
  void reserve(std::uint64_t bytes) const;
  // Sends this node's dirty pages in the range on their way, and does not wait for them.
  void start_write_back(Range range) const;
  void await_write_back(Range range) const;
  // Both of those for the whole file, in steps: one long wait could look like a hang.
  void write_back_all() const;
  // Returns when all that this node has written is durable.
  void sync() const;
  // By default, all of the file.
  void evict(Range range = {}) const;
  // Unlike the destructor, it reports an error.
  void close();
  // The part of the file that is in this node's page cache, by a sample; 1 if it cannot be told.
  double cached_fraction() const;

 private:
  int fd_ = -1;
};

}  // namespace shakedown::nc4
