#pragma once

#include <cstdint>
#include <vector>

#include "common/mpi/pairs.hpp"

namespace shakedown::pingpong {

using mpi::Pair;  // `first` is also the sender of a stream
using mpi::Round;

// std::shuffle would give another order under another standard library.
void shuffle(std::vector<int>& items, std::uint64_t seed);

// A round-robin tournament: any two players meet in exactly one round. Seats are drawn by the seed,
// so the first few rounds are a fair sample. Who is `first` in a pair does not depend on the seed.
class Tournament {
 public:
  Tournament(int players, std::uint64_t seed);
  static int rounds(int players) { return players + players % 2 - 1; }
  static std::int64_t pairs(int players) { return std::int64_t{players} * (players - 1) / 2; }
  Round round(int number) const;

 private:
  std::vector<int> seats_;  // even in length; with an odd count, one holds no player
};

}  // namespace shakedown::pingpong
