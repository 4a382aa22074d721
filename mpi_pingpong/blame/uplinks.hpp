#pragma once

#include "mpi_pingpong/blame/retest.hpp"

namespace shakedown::pingpong {

// An uplink may be slow only under load, which pairs drawn at random do not give it. So switches
// play matches: all the nodes below one, at once, against those below a sibling.
class Uplinks {
 public:
  // Plays the matches, a few for each switch.
  Uplinks(const Inquiry& inquiry, const Measure& measure);

  // Finds the slow ones on a rail, or on most rails, and adds them to `inquiry`.
  std::vector<Finding> find(std::optional<int> rail, Inquiry& inquiry) const;

  struct Match {
    Pair switches;
    int load = 0;  // pairs of nodes
    int distance = 0;
    std::vector<Timing> timings = {};
  };

 private:
  const Measure& measure_;
  std::vector<Match> matches_;  // the lower switches first
};

}  // namespace shakedown::pingpong
