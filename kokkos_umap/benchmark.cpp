#include "kokkos_umap/benchmark.hpp"

#include "kokkos_umap/tables/flat_table.hpp"
#include "kokkos_umap/tables/unordered_table.hpp"

namespace shakedown::umap {

Measurement measure(const Experiment& experiment, int samples, std::uint64_t seed) {
  return experiment.table == TableKind::flat
             ? measure_on<FlatTable>(experiment, samples, seed)
             : measure_on<UnorderedTable>(experiment, samples, seed);
}

}  // namespace shakedown::umap
