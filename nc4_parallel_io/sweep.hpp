#pragma once

#include "common/mpi/world.hpp"

namespace shakedown::nc4 {

// Measures and reports every case of the run.
void sweep(Run& run, mpi::World& world);

}  // namespace shakedown::nc4
