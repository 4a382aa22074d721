#pragma once

#include <optional>

#include "mpi_pingpong/benchmark.hpp"
#include "mpi_pingpong/payload.hpp"

namespace shakedown::pingpong {

// What one end found out about the data that it received, and about its buffers.
struct Inspection {
  std::optional<BadByte> bad_byte = {};
  bool in_timed_sample = false;
  double huge_fraction = 0;
};

struct Inspections {
  Inspection mine, theirs;
};

// Checks the last timed sample, runs the checked pass, and trades the outcome with the peer.
Inspections verify(End& end);

}  // namespace shakedown::pingpong
