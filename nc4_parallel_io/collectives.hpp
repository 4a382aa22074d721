#pragma once

#include <span>
#include <string>

#include "common/mpi/calls.hpp"

// The few things that ranks agree on, over MPI_COMM_WORLD.
namespace shakedown::nc4 {

struct Largest {
  double value;
  int rank;  // the lowest that has it
};
Largest largest(double mine);
inline bool on_any_rank(bool mine) { return largest(mine ? 1 : 0).value > 0; }

// All ranks, in the order of their keys. Freeing it is collective.
mpi::Comm ordered_by(int key);

void copy_from(int rank, std::span<double> values);
// The text of the lowest rank that has any.
std::string first_text(std::string mine);

}  // namespace shakedown::nc4
