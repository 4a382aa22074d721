#pragma once

#include "common/mpi/world.hpp"
#include "common/timing/clock.hpp"

// Starts a round's pairs together, and keeps the network quiet while any is timing. Both are
// collective.
namespace shakedown::pingpong {

// Each rank's stopwatch starts before any rank returns. So the longest of their readings, each
// taken when that rank's work ends, spans everybody's work, and no two clocks need agree.
Stopwatch start_together(mpi::World& world);

// World::wait_for_all sends a message from every rank to rank 0, which may still be timing.
// This holds those messages back until all have finished, or for `most_seconds`.
void finish_quietly(mpi::World& world, double most_seconds);

}  // namespace shakedown::pingpong
