#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "mpi_pingpong/blame/fleet.hpp"
#include "mpi_pingpong/fabric/topology.hpp"

// What blame is asked, and what it answers.
namespace shakedown::pingpong {

// Without a topology, fewer cannot tell a slow node from a slow link.
inline constexpr int fewest_nodes_for_blame = 4, fewest_rounds_for_blame = 3;
inline constexpr std::size_t most_links_retested = 256;

struct Inquiry {
  int nodes = 0;
  double tolerance = 0;  // a fraction
  bool one_way = false;  // whether data went only from each pair's first node to its second
  // These two are not measured or named again.
  std::set<std::vector<int>> known = {};  // as Finding::nodes
  std::set<int> slow_switches = {};
  const Topology* topology = nullptr;
  // What more switches may add to a message's time; nothing if that time is mostly latency.
  std::optional<double> hop_seconds = {};

  bool crosses_slow_switch(Pair pair) const {
    return !slow_switches.empty() && std::ranges::any_of(topology->uplinks(pair), [&](int number) {
      return slow_switches.contains(number);
    });
  }
};

// Of a link or of two switches, as seen from the first.
enum class Direction { both, sending, receiving };

// A part that was slow, and slow again when it was measured by itself.
struct Finding {
  std::vector<int> nodes = {};     // a node, or the ends of a link
  std::vector<int> switches = {};  // with `nodes`, all that the evidence cannot tell apart
  std::optional<int> rail = {};    // if it is slow on this one only
  Direction direction = Direction::both;
  int slow_partners = 0, partners = 0;            // of a node
  int pairs_at_once = 0;                          // that loaded an uplink
  int links = 0;                                  // slow ones that a switch explains
  bool against_shorter_paths = false;             // for want of others as long
  double seconds = 0, fleet_seconds = 0;          // when it was first seen
  double alone_seconds = 0, control_seconds = 0;  // again: its own, and ordinary pairs'

  bool is_link() const { return switches.empty() && nodes.size() == 2; }
};

struct Blame {
  std::vector<Finding> findings;
  double node_bar = 1, near_seconds = 0, far_seconds = 0;  // as in Fleet
  std::size_t cleared = 0;                                 // slow in the rounds, but not alone
  std::size_t untested = 0;  // past `most_links_retested`, or with no ordinary pair to compare
};

// Times these pairs of nodes side by side, on each rail, while all others are idle. Leaves out
// those whose data arrived wrong.
using Measure = std::function<std::vector<Timing>(const Round& nodes)>;
// The same for one pair, as one rail or the whole node sees it.
using MeasureAlone = std::function<std::optional<double>(Pair nodes)>;

}  // namespace shakedown::pingpong
