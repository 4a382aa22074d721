#pragma once

#include "common/mpi/world.hpp"

namespace shakedown::pgas {

// Measures and reports every case of the run.
void sweep(Run& run, mpi::World& world);

}  // namespace shakedown::pgas
