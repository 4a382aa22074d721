#pragma once

#include "common/run/miniapp.hpp"
#include "mpi_pingpong/fabric/topology_file.hpp"

namespace shakedown::pingpong {

// `topology` gets the file of --topology, once the flags are read.
Miniapp miniapp(std::optional<TopologyFile>& topology);

// --tolerance, as a fraction. Throws SharedError.
double tolerance(const Settings& settings);

}  // namespace shakedown::pingpong
