#pragma once

#include <string>
#include <vector>

#include "pgas_gather/experiment.hpp"
#include "pgas_gather/pair.hpp"

namespace shakedown::pgas {

struct Schedule {
  int samples;
  std::uint64_t calls;  // in each sample
  std::uint64_t seed;   // for the indices
  std::uint64_t key;    // for the data; no two cases of a run share it
};

// On the origin, it speaks for both ranks.
struct Measurement {
  std::vector<double> seconds;
  std::string damage;  // the first wrong answer
  std::string origin_loop, owner_loop;
  bool overlaps = false, fits_cache = false;
};

// All ranks take each sample together, so each must call one of these two. `pair` is null for a
// local case.
Measurement measure(mpi::World& world, const Pair* pair, const Experiment& experiment,
                    const Schedule& schedule);
void sit_out(mpi::World& world, const Schedule& schedule);

}  // namespace shakedown::pgas
