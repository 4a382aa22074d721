#pragma once

#include <functional>

#include "mpi_pingpong/experiment.hpp"
#include "mpi_pingpong/fabric/fabric.hpp"

namespace shakedown::pingpong {

// What a pairing of nodes comes to in this job.
struct NodeRounds {
  int count = 0;
  std::function<Round(int number)> nodes = {};
  std::string why_none = {};
};

// Throws SharedError past a million pairs.
NodeRounds node_rounds(const Experiment& experiment, const mpi::World& world, const Fabric& fabric,
                       std::uint64_t seed);

}  // namespace shakedown::pingpong
