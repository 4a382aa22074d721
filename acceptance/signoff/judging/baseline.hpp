#pragma once

#include <string>
#include <vector>

#include "acceptance/signoff/campaign/campaign.hpp"

namespace shakedown::signoff {

// A median that has moved by more than the spread between launches.
struct Change {
  const App* app;
  Case parameters;
  const Metric* metric;
  std::optional<Id> subject;  // none for the median over all subjects
  double before, after;
  double spread;  // percent

  double percent() const { return 100 * (after - before) / before; }
  // Above 1 if it has become worse.
  double slowdown() const {
    return metric->better == Better::lower ? after / before : before / after;
  }
};

struct Comparison {
  std::vector<Change> changes;         // each case's worst first, then the rest
  std::vector<std::string> software;   // "mpi_pingpong mpi: 4.0.2, now 5.0.1"
  std::size_t compared = 0;            // cases
  std::size_t without_spread = 0;      // cases with one launch on each side
  std::size_t added = 0, dropped = 0;  // cases that only one side measured
  std::vector<std::string> lost_hosts;
};

Comparison compare_campaigns(const Campaign& before, const Campaign& after);

}  // namespace shakedown::signoff
