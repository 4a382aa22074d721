#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/mpi/world.hpp"
#include "nc4_parallel_io/benchmark.hpp"
#include "nc4_parallel_io/experiment.hpp"
#include "nc4_parallel_io/stripes.hpp"
#include "nc4_parallel_io/workspace.hpp"

namespace shakedown::nc4 {

// All that was seen of one case. Where each rank has a file, the hints, stripes and kept path are
// those of this rank's.
struct Measurement {
  std::vector<Sample> samples;
  std::string mismatch, kept_path;
  Hints hints;  // in force
  std::optional<Stripes> stripes;
  double node_bytes_written = 0, node_bytes_read = 0;  // in each sample
  std::uint64_t call_bytes = 0;                        // the most that one put of this rank's moved
  int slowest_rank = 0;
  std::string slowest_host;
  bool idle_ranks = false, idle_nodes = false;
};

// Collective. Writes, reads back and puts away each file of the run's case `number`.
Measurement measure(const Experiment& e, std::size_t number, Run& run, const Workspace& workspace,
                    const Node& node, mpi::World& world);

}  // namespace shakedown::nc4
