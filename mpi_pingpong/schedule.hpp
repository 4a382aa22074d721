#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "mpi_pingpong/fabric/topology.hpp"

// Which nodes play which, under the pairings that know the topology.
namespace shakedown::pingpong {

// Every leaf holds a tournament of its own, and all play at once.
class NearSchedule {
 public:
  NearSchedule(const Topology& topology, std::uint64_t seed);
  // Those that it takes for every node with a leaf-mate to play; 0 if there is no such node.
  int fewest_rounds() const;
  int most_rounds() const;
  Round round(int number) const;

 private:
  std::vector<std::pair<std::vector<int>, Tournament>> leaves_;
};

// As many pairs as can be made at once with their ends in different groups. Each group is on
// one side of a cut that all of them cross the same way, but for one that the cut may run through.
class FarSchedule {
 public:
  // Needs two groups or more.
  FarSchedule(std::vector<std::vector<int>> groups, std::uint64_t seed);
  int pairs() const { return pairs_; }
  // Those that it takes for every node to play.
  int fewest_rounds() const;
  Round round(int number) const;

 private:
  std::vector<std::vector<int>> groups_;  // the largest first
  std::uint64_t seed_;
  int pairs_ = 0;
  int playing_ = 0;  // of the largest group, whose nodes take turns to sit out
};

}  // namespace shakedown::pingpong
