#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "mpi_pingpong/tournament.hpp"

// Reads a fleet's timings without knowing its topology: what is ordinary, and what stands out.
namespace shakedown::pingpong {

// A pair of nodes, and its median time for a message.
struct Timing {
  Pair nodes;
  double seconds = 0;
  int rail = 0;
};

// The timings of one rail. Without one, each pair's time on most of its rails.
std::vector<Timing> seen_on(std::optional<int> rail, std::vector<Timing> timings);

// Always one of the values, so that a median never falls between two levels of a fabric.
double quantile(std::vector<double> values, double share);
std::vector<double> times_of(const std::vector<Timing>& timings);

struct SlowNode {
  int node = 0;
  double seconds = 0;            // its median over `partners`
  int partners = 0;              // less those that are near it, or stand out themselves
  std::vector<Pair> slow_pairs;  // most of those, and at least two
};

struct Fleet {
  // The time of an ordinary pair; on a fabric of several levels, of the slowest level.
  double level_seconds = 0;
  // The usual times of the quicker and the slower pairs that were taken for the fabric's own
  // levels, not for faults. Both are `level_seconds` if there are none.
  double near_seconds = 0, far_seconds = 0;
  // A node or a link stands out if it takes more than this many times the level.
  double node_bar = 1, link_bar = 1;
  std::vector<SlowNode> slow_nodes;
  std::vector<Timing> slow_pairs;        // past link_bar, slowest first; those of slow nodes too
  std::vector<Pair> typical;             // a few pairs at the level, for comparison
  std::vector<double> distances;         // by node, in levels: 1, or more in a small distant group
  std::vector<double> slow_shares = {};  // by node, of its pairs

  Pair ordinary_pair(std::size_t turn) const { return typical[turn % typical.size()]; }
  // What a sound pair takes, in levels.
  double expected(Pair nodes) const {
    return std::max(distances[nodes.first], distances[nodes.second]);
  }
};

// `tolerance` is a fraction: the least that either bar is above the level. Needs some timings.
Fleet survey(const std::vector<Timing>& timings, int nodes, double tolerance);

}  // namespace shakedown::pingpong
