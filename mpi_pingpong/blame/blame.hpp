#pragma once

#include "mpi_pingpong/blame/inquiry.hpp"

namespace shakedown::pingpong {

// Finds slow nodes and links, from timings of one rail. Pairs that cross a slow switch are passed
// over.
Blame find_blame(const std::vector<Timing>& timings, const Inquiry& inquiry,
                 const MeasureAlone& measure_alone);

}  // namespace shakedown::pingpong
