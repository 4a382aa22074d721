#pragma once

#include <string>
#include <vector>

#include "common/results/record.hpp"
#include "nc4_parallel_io/benchmark.hpp"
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

// Gives a result its status, figures, details and labels.
void record(const Experiment& experiment, const Measurement& measurement,
            const Workspace& workspace, Result& result);

}  // namespace shakedown::nc4
