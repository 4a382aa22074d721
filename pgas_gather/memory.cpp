#include "pgas_gather/memory.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/statvfs.h>

#include <cerrno>
#include <system_error>

#include "common/run/host.hpp"

namespace shakedown::pgas {

namespace {

constexpr std::size_t huge_page = 2 << 20;

}  // namespace

void ask_for_huge_pages(void* start, std::size_t bytes) {
  if (std::align(huge_page, huge_page, start, bytes) == nullptr) return;
  madvise(start, bytes - bytes % huge_page, MADV_HUGEPAGE);
}

Buffer::Buffer(std::uint64_t size) {
  if (size == 0) return;
  constexpr std::size_t least_for_huge_pages = 64 << 10;
  const std::size_t bytes = Array::bytes_for(size), mapped = bytes + 2 * huge_page;
  void* start = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) {
    const int error = errno;
    throw std::system_error(error, std::generic_category(),
                            fmt::format("cannot map {} bytes; ask for a smaller case", mapped));
  }
  mapping_ = {start, Unmap{mapped}};
  if (bytes >= least_for_huge_pages) ask_for_huge_pages(start, mapped);
  std::size_t room = mapped;
  array_ = {static_cast<double*>(std::align(huge_page, bytes, start, room)) + Array::guard, size};
}

void Buffer::Unmap::operator()(void* start) const { munmap(start, bytes); }

std::uint64_t cache_bytes() {
  constexpr std::uint64_t assumed_if_unlisted = 64 << 20;
  const std::uint64_t largest = largest_cache_of(0).bytes;
  return largest != 0 ? largest : assumed_if_unlisted;
}

std::uint64_t shared_memory_bytes() {
  struct statvfs status {};
  if (statvfs("/dev/shm", &status) != 0 || status.f_blocks == 0) return UINT64_MAX;
  return status.f_bavail * status.f_frsize;
}

}  // namespace shakedown::pgas
