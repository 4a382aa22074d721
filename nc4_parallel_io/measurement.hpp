#pragma once

#include <string>
#include <vector>

#include "common/mpi/world.hpp"
#include "nc4_parallel_io/benchmark.hpp"
#include "nc4_parallel_io/experiment.hpp"
#include "nc4_parallel_io/workspace.hpp"

namespace shakedown::nc4 {

// All that was seen of one case.
struct Measurement {
  std::vector<Sample> samples;
  std::string mismatch, kept_path;
  Hints hints;  // in force
  int slowest_rank = 0;
  std::string slowest_host;
  bool idle_ranks = false;
};

// Collective. Writes, reads back and puts away each file of the run's case `number`.
Measurement measure(const Experiment& e, std::size_t number, Run& run, const Workspace& workspace,
                    mpi::World& world);

}  // namespace shakedown::nc4
