#include "pgas_gather/memory.hpp"

#include <sys/mman.h>
#include <sys/statvfs.h>

#include "common/run/host.hpp"

namespace shakedown::pgas {
namespace {

// An array takes whole huge pages once it fills a 32nd of one.
Pages pages_for(std::uint64_t size) {
  return Array::bytes_for(size) >= page_bytes(Pages::huge) / 32 ? Pages::huge : Pages::normal;
}

}  // namespace

std::uint64_t Buffer::footprint(std::uint64_t size) {
  return whole_pages(Array::bytes_for(size), pages_for(size));
}

Buffer::Buffer(std::uint64_t size) {
  if (size == 0) return;
  std::byte* start = memory_.emplace(footprint(size), pages_for(size)).data();
  array_ = {reinterpret_cast<double*>(start) + Array::guard, size};
}

void ask_for_huge_pages(void* start, std::size_t bytes) {
  const std::size_t page = page_bytes(Pages::huge);
  if (std::align(page, page, start, bytes) == nullptr) return;
  madvise(start, bytes - bytes % page, MADV_HUGEPAGE);
}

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
