#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "common/mpi/world.hpp"
#include "nc4_parallel_io/experiment.hpp"

namespace shakedown::nc4 {

inline constexpr std::array phase_names = {"create", "define", "put", "sync", "close"};
using Phases = std::array<double, phase_names.size()>;

// One file, written and read back. It is the same on every rank, but for `own_seconds`.
struct Sample {
  Phases write_phases = {};  // of the slowest rank; they add up to write_seconds
  double write_seconds = 0, read_seconds = 0;
  double own_seconds = 0;  // in this rank's puts, syncs and gets, without its waits for others
  std::uint64_t file_bytes = 0;
  double cached_fraction = 0;  // before the read, on the node that had most
  bool read_on_other_nodes = false;
  std::string mismatch = {};
};

// Collective. Creates the file `name`, with data that follows from `seed`, and leaves it there.
Sample write_and_read(const Experiment& experiment, const std::string& name, std::uint64_t seed,
                      Run& run, mpi::World& world);

}  // namespace shakedown::nc4
