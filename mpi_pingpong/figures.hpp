#pragma once

#include "common/mpi/world.hpp"
#include "mpi_pingpong/benchmark.hpp"

// Turns what was timed and checked into results.
namespace shakedown::pingpong {

// On the pair's first rank, after Benchmark::verify.
Result pair_result(const mpi::World& world, const Case& c, const Plan& plan, Pair pair,
                   const Benchmark& benchmark);

// What `pairs` pairs moved side by side, over the interval that holds all of their samples.
void add_aggregate(Result& result, const Plan& plan, int pairs, double common_seconds);

}  // namespace shakedown::pingpong
