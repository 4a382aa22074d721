#pragma once

#include <Kokkos_Core.hpp>
#include <iterator>
#include <map>

#include "common/base/hash.hpp"
#include "common/timing/clock.hpp"
#include "kokkos_umap/kernels/operations.hpp"
#include "kokkos_umap/measurement.hpp"
#include "kokkos_umap/verify.hpp"

namespace shakedown::umap {

template <class Work>
double time_fenced(const Work& work) {
  Kokkos::fence();
  const Stopwatch watch;
  work();
  Kokkos::fence();
  return watch.seconds();
}

struct Sample {
  double seconds = 0;
  Loading loading;
};

// Builds a new table, times one operation over the whole stream, and checks the outcome.
// Describes the loaded table in `shape`, unless that is null.
template <class Table>
Sample one_sample(const Experiment& e, std::uint64_t salt, Shape* shape) {
  const bool inserting = e.operation == Operation::insert;
  const auto key_base = static_cast<std::uint32_t>(salt);
  const auto value_base = static_cast<std::uint32_t>(salt >> 32);
  const KeyStream loaded{e.order, e.keys, inserting ? e.duplicates : 1, key_base, value_base};
  const KeyStream asked{e.order, e.timed_keys(), e.duplicates,
                        e.operation == Operation::miss ? key_base + e.keys : key_base};

  heartbeat("creating the table");
  Table table(e.capacity);
  Loading loading;
  double seconds = time_fenced([&] { loading = insert_all(table, loaded); });
  if (shape != nullptr) {
    heartbeat("histograms");
    *shape = table.shape();
  }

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
  return {seconds, loading};
}

template <class Table>
Measurement measure_on(const Experiment& experiment, int samples, std::uint64_t seed) {
  constexpr int warm_ups = 1;
  Measurement out;
  std::multimap<double, Loading> by_seconds;
  out.seconds = take_samples(warm_ups, samples, [&](int n) {
    const bool is_last = n + 1 == warm_ups + samples;
    const Sample sample =
        one_sample<Table>(experiment, mix(seed, n), is_last ? &out.shape : nullptr);
    if (n >= warm_ups) by_seconds.emplace(sample.seconds, sample.loading);
    return sample.seconds;
  });
  out.loading = std::next(by_seconds.begin(), (samples - 1) / 2)->second;
  return out;
}

}  // namespace shakedown::umap
