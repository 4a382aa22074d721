#include "acceptance/signoff/judging/falls.hpp"

namespace shakedown::signoff {

Falls falls_in(const Clause& clause, const Exhibits& evidence, const Misses& misses) {
  constexpr double least_fall = 1.5;
  if (clause.across == Across::worst || misses.empty()) return {};
  const std::map<Vote, double> worst = worst_figures(clause, evidence);
  Falls falls;
  for (const auto& [trail, launches] : launches_of(evidence)) {
    const Exhibit& last = *launches.rbegin()->second;
    if (trail.client || !run_of(last).states_load || !misses.contains(vote_of(last))) continue;
    const auto figure_of = [&](const auto& launch) { return worst.at(vote_of(*launch.second)); };
    const double usual = median(each_of(launches, figure_of));
    Fall fall{&last, 0, 100 * worst.at(vote_of(last)) / usual};
    for (auto launch = launches.rbegin(); launch != launches.rend(); ++launch, ++fall.launches) {
      const double share = figure_of(*launch) / usual;
      if (!misses.contains(vote_of(*launch->second)) ||
          (clause.is_floor() ? 1 / share : share) < least_fall)
        break;
    }
    // Pairs and clients are launched again together, and among many, one is always out of line.
    if (fall.launches >= (is_of_one_node(last) ? 1U : 2U)) falls.emplace(trail, fall);
  }
  return falls;
}

}  // namespace shakedown::signoff
