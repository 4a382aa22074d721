#include "kokkos_umap/tables/slot_memory.hpp"

#include <sys/mman.h>

#include <Kokkos_Core.hpp>
#include <cerrno>
#include <string>
#include <system_error>

#include "kokkos_umap/kernels/loops.hpp"

namespace shakedown::umap {
namespace {

constexpr const char* label = "flat slots";

// Not from the heap: advice given to heap pages would outlive this table and speed up the next.
std::shared_ptr<std::uint64_t> map_pages(std::size_t bytes) {
  constexpr std::size_t huge_page = 2 << 20;
  const std::size_t mapped = bytes + huge_page;
  void* base = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (base == MAP_FAILED) {
    throw std::system_error(errno, std::generic_category(),
                            "cannot allocate a table of " + std::to_string(bytes) + " bytes");
  }
  void* start = base;
  std::size_t room = mapped;
  std::align(huge_page, bytes, start, room);
  madvise(start, bytes, MADV_HUGEPAGE);  // a kernel without them refuses, and that is no error

  const auto space = Kokkos::Profiling::make_space_handle(Kokkos::HostSpace::name());
  Kokkos::Profiling::allocateData(space, label, start, bytes);
  return {static_cast<std::uint64_t*>(start), [=](std::uint64_t* words) {
            Kokkos::Profiling::deallocateData(space, label, words, bytes);
            munmap(base, mapped);
          }};
}

}  // namespace

std::shared_ptr<std::uint64_t> allocate_words(std::uint64_t count) {
  const std::size_t bytes = count * sizeof(std::uint64_t);
  if (on_host) return map_pages(bytes);
  return {static_cast<std::uint64_t*>(Kokkos::kokkos_malloc<Space::memory_space>(label, bytes)),
          [](std::uint64_t* words) { Kokkos::kokkos_free<Space::memory_space>(words); }};
}

}  // namespace shakedown::umap
