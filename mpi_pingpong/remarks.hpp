#pragma once

#include "mpi_pingpong/fabric/fabric.hpp"

namespace shakedown::pingpong {

// The lines under the table: who is paired with whom, who sits out, and what the clock can do.
void remark_on_setup(Run& run, const mpi::World& world, const Fabric& fabric);

}  // namespace shakedown::pingpong
