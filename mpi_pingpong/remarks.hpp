#pragma once

#include "common/mpi/world.hpp"

namespace shakedown::pingpong {

// The lines under the table: who is paired with whom, who sits out, and what the clock can do.
void remark_on_setup(Run& run, const mpi::World& world);

}  // namespace shakedown::pingpong
