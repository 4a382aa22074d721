#pragma once

#include <cstdint>
#include <optional>

#include "common/run/pages.hpp"

namespace shakedown::pgas {

// `guard` more elements lie before and after it, where nothing may write.
struct Array {
  static constexpr std::int64_t guard = 8;
  static constexpr std::uint64_t bytes_for(std::uint64_t size) {
    return (size + 2 * guard) * sizeof(double);
  }
  double* data = nullptr;
  std::uint64_t size = 0;
};

// Owns an Array, on huge pages where the kernel gives them. With a size of 0, the Array is null.
class Buffer {
 public:
  explicit Buffer(std::uint64_t size);
  // The memory that it would take.
  static std::uint64_t footprint(std::uint64_t size);
  Array array() const { return array_; }

 private:
  std::optional<PageBuffer> memory_;
  Array array_;
};

// For memory that MPI allocated. A kernel that refuses gives normal pages.
void ask_for_huge_pages(void* start, std::size_t bytes);

// The largest cache that the first CPU can use.
std::uint64_t cache_bytes();
// The room where MPI libraries keep shared windows. Past it, a store raises SIGBUS.
std::uint64_t shared_memory_bytes();

}  // namespace shakedown::pgas
