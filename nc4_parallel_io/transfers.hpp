#pragma once

#include <cstdint>
#include <vector>

#include "nc4_parallel_io/decomposition.hpp"

// The puts and gets in which a rank moves its slab.
namespace shakedown::nc4 {

// One put or get.
struct Transfer {
  int variable = 0;
  Box box;
};

Transfer transfer_of(int variable, std::uint64_t time_step, Box piece);

// Collective: a slab's pieces, and empty ones after them until every rank has as many.
std::vector<Box> pieces_in_step(const Box& slab, std::uint64_t most_cells);
std::uint64_t largest_cells(const std::vector<Box>& pieces);

}  // namespace shakedown::nc4
