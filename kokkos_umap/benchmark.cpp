#include <Kokkos_Core.hpp>

#include "common/hash.hpp"
#include "common/timing/clock.hpp"
#include "common/timing/sampler.hpp"
#include "kokkos_umap/flat_table.hpp"
#include "kokkos_umap/measurement.hpp"
#include "kokkos_umap/operations.hpp"
#include "kokkos_umap/unordered_table.hpp"
#include "kokkos_umap/verify.hpp"

namespace shakedown::umap {
namespace {

constexpr int warm_ups = 1;

template <class Work>
double time_fenced(const Work& work) {
  Kokkos::fence();
  const Stopwatch watch;
  work();
  Kokkos::fence();
  return watch.seconds();
}

// Builds a new table, times one operation over the whole stream, and checks the outcome.
template <class Table>
double one_sample(const Experiment& e, std::uint64_t salt, bool is_last, Measurement& out) {
  const bool inserting = e.operation == Operation::insert;
  const auto key_base = static_cast<std::uint32_t>(salt);
  const auto value_base = static_cast<std::uint32_t>(salt >> 32);
  const KeyStream loaded{e.order, e.keys, inserting ? e.duplicates : 1, key_base, value_base};
  const KeyStream asked{e.order, e.timed_keys(), e.duplicates,
                        e.operation == Operation::miss ? key_base + e.keys : key_base};

  heartbeat("creating the table");
  Table table(e.capacity);
  double seconds = time_fenced([&] { out.loading = insert_all(table, loaded); });
  heartbeat("histograms");
  if (is_last) out.shape = table.shape();

  if (inserting) {
    verify_contents(table, loaded, 0);
  } else if (e.operation == Operation::erase) {
    std::uint64_t erased = 0;
    seconds = time_fenced([&] { erased = erase_all(table, asked); });
    verify_contents(table, loaded, asked.keys);
    verify_erase_count(asked, erased);
  } else {
    std::uint64_t checksum = 0;
    seconds = time_fenced([&] { checksum = find_all(table, asked); });
    verify_contents(table, loaded, 0);
    verify_lookups(table, asked, checksum);
  }
  return seconds;
}

}  // namespace

Measurement measure(const Experiment& experiment, int samples, std::uint64_t seed) {
  const auto sample =
      experiment.table == TableKind::flat ? one_sample<FlatTable> : one_sample<UnorderedTable>;
  Measurement out;
  out.seconds = take_samples(warm_ups, samples, [&](int n) {
    const double seconds = sample(experiment, mix(seed, n), n + 1 == warm_ups + samples, out);
    if (n >= warm_ups) out.rehash_seconds.push_back(out.loading.rehash_seconds);
    return seconds;
  });
  return out;
}

}  // namespace shakedown::umap
