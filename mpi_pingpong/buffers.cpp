#include "mpi_pingpong/buffers.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <string>
#include <system_error>

#include "common/run/watchdog.hpp"

namespace shakedown::pingpong {
namespace {

std::uint64_t page_bytes(bool huge) {
  if (!huge) return static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  static const std::uint64_t huge_bytes = [] {
    std::uint64_t bytes = 0;
    std::ifstream("/sys/kernel/mm/transparent_hugepage/hpage_pmd_size") >> bytes;
    return bytes != 0 ? bytes : 2 << 20;
  }();
  return huge_bytes;
}

std::uint64_t round_up(std::uint64_t value, std::uint64_t step) {
  return (value + step - 1) / step * step;
}

}  // namespace

std::uint64_t Buffers::footprint(std::uint64_t bytes_each, bool huge_pages) {
  return 2 * round_up(bytes_each, page_bytes(huge_pages));
}

Buffers::Buffers(std::uint64_t bytes_each, bool huge_pages) {
  const std::uint64_t page = page_bytes(huge_pages), bytes = footprint(bytes_each, huge_pages);
  // Slack at both ends allows the alignment, and keeps the kernel from merging the advised range
  // with a neighbour, so that smaps lists it by itself.
  const std::size_t mapped = bytes + 2 * page;
  void* start = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) {
    const int error = errno;
    throw std::system_error(error, std::generic_category(),
                            fmt::format("cannot map {} bytes of buffers; lower --size", mapped));
  }
  mapping_ = {start, Unmap{mapped}};
  send_ = static_cast<std::byte*>(start) + page - reinterpret_cast<std::uintptr_t>(start) % page;
  receive_ = send_ + bytes / 2;

  // A kernel without transparent huge pages refuses either advice, and gives normal pages.
  const bool advised = madvise(send_, bytes, huge_pages ? MADV_HUGEPAGE : MADV_NOHUGEPAGE) == 0;
  for (std::uint64_t at = 0, step = page_bytes(false); at < bytes; at += step) {
    send_[at] = std::byte{1};
    heartbeat();
  }
  if (huge_pages && advised) {
    std::ifstream smaps("/proc/self/smaps");
    const std::uint64_t huge = huge_bytes_at(smaps, reinterpret_cast<std::uintptr_t>(send_));
    huge_fraction_ = static_cast<double>(huge) / static_cast<double>(bytes);
  }
}

void Buffers::Unmap::operator()(void* start) const { munmap(start, bytes); }

std::uint64_t huge_bytes_at(std::istream& smaps, std::uintptr_t address) {
  const std::string heading = fmt::format("{:08x}-", address), field = "AnonHugePages:";
  bool inside = false;
  for (std::string line; std::getline(smaps, line);) {
    inside = inside || line.starts_with(heading);
    if (inside && line.starts_with(field)) return 1024 * std::stoull(line.substr(field.size()));
  }
  return 0;
}

}  // namespace shakedown::pingpong
