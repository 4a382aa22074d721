#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "mpi_pingpong/blame/fleet.hpp"

namespace shakedown::pingpong {

// With fewer, a slow node cannot be told from a slow link.
inline constexpr int fewest_nodes_for_blame = 4, fewest_rounds_for_blame = 3;
inline constexpr std::size_t most_links_retested = 256;

struct Inquiry {
  int nodes = 0;
  double tolerance = 0;  // a fraction
  bool one_way = false;  // whether data went only from each pair's first node to its second
  std::set<std::vector<int>> known =
      {};  // as Finding::nodes; these are not measured or named again
};

enum class Direction { both, sending, receiving };

// A node, or the two ends of a link, that was slow in the rounds and slow again alone.
struct Finding {
  std::vector<int> nodes;
  Direction direction = Direction::both;
  int slow_partners = 0, partners = 0;            // of a node
  double seconds = 0, fleet_seconds = 0;          // in the rounds
  double alone_seconds = 0, control_seconds = 0;  // alone: its own, and ordinary pairs'
};

struct Blame {
  std::vector<Finding> findings;
  double node_bar = 1, near_seconds = 0, far_seconds = 0;  // as in Fleet
  std::size_t cleared = 0;                                 // slow in the rounds, but not alone
  std::size_t untested = 0;  // past `most_links_retested`, or with no ordinary pair to compare
};

// Times one pair of nodes while all others are idle. Nothing if its data arrived wrong.
using MeasureAlone = std::function<std::optional<double>(Pair nodes)>;

// Needs some timings.
Blame find_blame(std::vector<Timing> timings, const Inquiry& inquiry,
                 const MeasureAlone& measure_alone);

}  // namespace shakedown::pingpong
