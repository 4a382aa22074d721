#pragma once

#include <array>
#include <cstdint>
#include <stdexcept>
#include <vector>

#include "kokkos_umap/experiment.hpp"

// The benchmark as its callers see it, without Kokkos, so that they need no GPU compiler.
namespace shakedown::umap {

// Over each list of keys with one hash position: its length, the slots between its outermost
// keys, and the same in blocks of 32 slots. The last bin holds everything beyond.
inline constexpr std::array<const char*, 3> histogram_names = {"length", "distance",
                                                               "block_distance"};
inline constexpr std::uint32_t histogram_bins = 100;
using Histograms = std::array<std::vector<double>, histogram_names.size()>;

// A table that holds all of its keys.
struct Shape {
  std::uint64_t slots = 0, bytes = 0;
  Histograms histograms = {};
};

// What it took to get the keys in.
struct Loading {
  int passes = 0;
  std::uint64_t failed_inserts = 0;
  double rehash_seconds = 0;
};

struct Measurement {
  std::vector<double> seconds;  // by sample
  Loading loading;              // of the sample whose time is the median, or just below it
  Shape shape;                  // of the last sample
};

struct WrongAnswer : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Throws WrongAnswer. A Device must be alive.
Measurement measure(const Experiment& experiment, int samples, std::uint64_t seed);

}  // namespace shakedown::umap
