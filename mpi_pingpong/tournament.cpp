#include "mpi_pingpong/tournament.hpp"

#include <algorithm>
#include <numeric>

#include "common/base/hash.hpp"

namespace shakedown::pingpong {
namespace {

constexpr int nobody = -1;

}  // namespace

void shuffle(std::vector<int>& items, std::uint64_t seed) {
  for (std::size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[mix(seed, i) % i]);
}

Tournament::Tournament(int players, std::uint64_t seed) : seats_(players) {
  std::iota(seats_.begin(), seats_.end(), 0);
  if (players % 2 != 0) seats_.push_back(nobody);
  shuffle(seats_, seed);
}

// The circle method: the last seat stays still while the others turn past it.
Round Tournament::round(int number) const {
  const int circle = static_cast<int>(seats_.size()) - 1;
  Round round;
  for (int step = 0; step <= circle / 2; ++step) {
    const int across = step == 0 ? circle : (number + circle - step) % circle;
    const auto [low, high] = std::minmax(seats_[(number + step) % circle], seats_[across]);
    if (low == nobody) continue;
    // Everyone is `first` in half of their pairs, so a stream tries each node in both directions.
    round.push_back((low + high) % 2 != 0 ? Pair{low, high} : Pair{high, low});
  }
  return round;
}

}  // namespace shakedown::pingpong
