#pragma once

#include "mpi_pingpong/blame/inquiry.hpp"

namespace shakedown::pingpong {

// The fewest parts that explain what was slow in a case's rounds: uplinks, nodes, rails and links.
// What `earlier` holds is not named again. Needs some timings.
Blame diagnose(std::vector<Timing> timings, const Inquiry& inquiry,
               const std::vector<Finding>& earlier, const Measure& measure);

}  // namespace shakedown::pingpong
