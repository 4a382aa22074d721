#pragma once

#include <cstddef>
#include <cstdint>
#include <istream>

#include "common/run/pages.hpp"

namespace shakedown::pingpong {

// A send and a receive buffer, page-aligned, with every page already faulted in.
class Buffers {
 public:
  Buffers(std::uint64_t bytes_each, Pages pages);
  // The memory that they would take.
  static std::uint64_t footprint(std::uint64_t bytes_each, Pages pages);

  std::byte* send() const { return memory_.data(); }
  std::byte* receive() const { return memory_.data() + bytes_ / 2; }
  // The share that the kernel says is on huge pages; 0 if they were not asked for.
  double huge_fraction() const { return huge_fraction_; }

 private:
  std::uint64_t bytes_;
  PageBuffer memory_;
  double huge_fraction_ = 0;
};

// From the text of /proc/self/smaps: the huge-page bytes of the mapping that starts at `address`.
std::uint64_t huge_bytes_at(std::istream& smaps, std::uintptr_t address);

}  // namespace shakedown::pingpong
