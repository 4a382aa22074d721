#pragma once

#include <optional>
#include <vector>

// Who is measured with whom. Nothing here calls MPI.
namespace shakedown::mpi {

// `first` holds the stopwatch.
struct Pair {
  int first = 0, second = 0;
  int partner_of(int rank) const { return rank == first ? second : first; }
  bool operator==(const Pair&) const = default;
};

// Pairs that run side by side. No one is in two of them.
using Round = std::vector<Pair>;

// Rank 2i with 2i + 1 if `neighbors`, or else rank i with i + ranks/2. With an odd count, the last
// rank is left out.
inline Round pair_off(int ranks, bool neighbors) {
  Round round;
  for (int i = 0; i < ranks / 2; ++i) {
    round.push_back(neighbors ? Pair{2 * i, 2 * i + 1} : Pair{i, i + ranks / 2});
  }
  return round;
}

// Nothing for a rank that sits out.
inline std::optional<Pair> pair_of(const Round& round, int rank) {
  for (const Pair pair : round) {
    if (pair.first == rank || pair.second == rank) return pair;
  }
  return std::nullopt;
}

}  // namespace shakedown::mpi
