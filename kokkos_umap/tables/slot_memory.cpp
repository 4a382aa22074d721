#include "kokkos_umap/tables/slot_memory.hpp"

#include <Kokkos_Core.hpp>

#include "common/run/pages.hpp"
#include "kokkos_umap/kernels/loops.hpp"

namespace shakedown::umap {
namespace {

constexpr const char* label = "flat slots";

// Kokkos's tools hear of it, as they would of memory that Kokkos had allocated.
std::shared_ptr<std::uint64_t> map_pages(std::size_t bytes) {
  const PageBuffer pages(bytes, Pages::huge);
  const auto space = Kokkos::Profiling::make_space_handle(Kokkos::HostSpace::name());
  Kokkos::Profiling::allocateData(space, label, pages.data(), bytes);
  // The deleter's copy of `pages` keeps them mapped.
  return {reinterpret_cast<std::uint64_t*>(pages.data()), [pages, space, bytes](std::uint64_t*) {
            Kokkos::Profiling::deallocateData(space, label, pages.data(), bytes);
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
