// kokkos_umap_bare KEYS SAMPLES: unique keys into Kokkos::UnorderedMap, with no harness around
// the loop. Prints the median seconds per insert.
#include <Kokkos_Core.hpp>
#include <Kokkos_Timer.hpp>
#include <Kokkos_UnorderedMap.hpp>

#include "median_time.hpp"

double insert_once(std::uint32_t keys) {
  const Kokkos::UnorderedMap<std::uint32_t, std::uint32_t> map(keys);
  Kokkos::fence();
  const Kokkos::Timer timer;
  std::uint32_t failed = 0;
  Kokkos::parallel_reduce(
      "insert", keys,
      KOKKOS_LAMBDA(std::uint32_t i, std::uint32_t & sum) { sum += map.insert(i, i).failed(); },
      failed);
  Kokkos::fence();
  const double seconds = timer.seconds();
  if (failed != 0 || map.size() != keys) throw std::runtime_error("keys were lost");
  return seconds;
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  if (argc != 3) return 1;
  print_median_time(argv[1], argv[2], insert_once);
}
