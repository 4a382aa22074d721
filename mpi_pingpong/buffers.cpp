#include "mpi_pingpong/buffers.hpp"

#include <fmt/core.h>

#include <fstream>
#include <string>

#include "common/run/watchdog.hpp"

namespace shakedown::pingpong {

std::uint64_t Buffers::footprint(std::uint64_t bytes_each, Pages pages) {
  return 2 * whole_pages(bytes_each, pages);
}

Buffers::Buffers(std::uint64_t bytes_each, Pages pages)
    : bytes_(footprint(bytes_each, pages)), memory_(bytes_, pages) {
  for (std::uint64_t at = 0, step = page_bytes(Pages::normal); at < bytes_; at += step) {
    send()[at] = std::byte{1};
    heartbeat();
  }
  if (pages != Pages::huge) return;
  std::ifstream smaps("/proc/self/smaps");
  const std::uint64_t huge = huge_bytes_at(smaps, reinterpret_cast<std::uintptr_t>(send()));
  huge_fraction_ = static_cast<double>(huge) / static_cast<double>(bytes_);
}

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
