#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace shakedown::pingpong {

// `first` holds the stopwatch, and is the sender of a stream.
struct Pair {
  int first = 0, second = 0;
  bool operator==(const Pair&) const = default;
};

// Pairs that run side by side. No one is in two of them.
using Round = std::vector<Pair>;

// For "halves" or "neighbors". With an odd count, the last rank is left out.
Round rank_pairs(std::string_view pairing, int ranks);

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
