#include "nc4_parallel_io/transfers.hpp"

#include <algorithm>

#include "nc4_parallel_io/collectives.hpp"

namespace shakedown::nc4 {

Transfer transfer_of(int variable, std::uint64_t time_step, Box piece) {
  piece.start[step] = time_step;
  return {variable, piece};
}

std::vector<Box> pieces_in_step(const Box& slab, std::uint64_t most_cells) {
  std::vector<Box> pieces = cut(slab, most_cells);
  pieces.resize(static_cast<std::size_t>(largest(static_cast<double>(pieces.size())).value));
  return pieces;
}

std::uint64_t largest_cells(const std::vector<Box>& pieces) {
  std::uint64_t most = 0;
  for (const Box& piece : pieces) most = std::max(most, cells(piece.count));
  return most;
}

}  // namespace shakedown::nc4
