#pragma once

#include "common/run/run.hpp"

namespace shakedown::umap {

// Starts Kokkos, and measures every case. One that would not fit stops the run before the first.
void sweep(Run& run);

}  // namespace shakedown::umap
