#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "common/mpi/world.hpp"
#include "nc4_parallel_io/collectives.hpp"
#include "nc4_parallel_io/experiment.hpp"
#include "nc4_parallel_io/layers/file.hpp"
#include "nc4_parallel_io/verify.hpp"

namespace shakedown::nc4 {

inline constexpr std::array phase_names = {"create", "define", "put", "sync", "close"};
using Phases = std::array<double, phase_names.size()>;

// One file, written and read back. It is the same on every rank, but for the rank's and the
// node's own times.
struct Sample {
  Phases write_phases = {};  // of the slowest rank; they add up to write_seconds
  double write_seconds = 0, read_seconds = 0;
  double node_write_seconds = 0,
         node_read_seconds = 0;  // from its first rank's start to its last's end
  double own_seconds = 0;  // in this rank's puts, syncs and gets, without its waits for others
  std::uint64_t file_bytes = 0;
  double cached_fraction = 0;  // before the read, on the node that had most
  bool read_on_other_nodes = false;
  bool few_clients = false;  // Some node left its writing or its reading to others.
  std::string mismatch = {};
};

// Both are collective, and add what they time to `sample`.

// From before the file exists until its data, its metadata and its name are durable.
void timed_write(const FileRequest& request, const Field& field, const Node& node,
                 mpi::World& world, Sample& sample);

// From open to close. The buffer is left with the last get that moved anything, which is checked
// once the clock has stopped; of the others, the clock allows a look at each end.
// Returns the first mismatch that those checks find on this rank, if any.
std::string timed_read(const FileRequest& request, const Field& field, const Node& node,
                       mpi::World& world, Sample& sample);

}  // namespace shakedown::nc4
