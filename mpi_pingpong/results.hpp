#pragma once

#include "common/mpi/world.hpp"
#include "mpi_pingpong/verify.hpp"

// Turns what was timed and checked into results.
namespace shakedown::pingpong {

// On the pair's first rank.
Result pair_result(const mpi::World& world, const Case& c, mpi::Pair pair, const End& end,
                   const Inspections& inspections);

// What `pairs` pairs moved side by side in `samples` samples, over the interval that holds them
// all.
void add_aggregate(Result& result, const Plan& plan, int pairs, double samples,
                   double common_seconds);

}  // namespace shakedown::pingpong
