#pragma once

#include "common/mpi/world.hpp"

namespace shakedown::nc4 {

// Measures and reports every case of the run.
void measure(Run& run, mpi::World& world);

}  // namespace shakedown::nc4
