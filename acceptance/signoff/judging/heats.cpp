#include "acceptance/signoff/judging/heats.hpp"

#include <fmt/format.h>

#include "acceptance/signoff/judging/stretches.hpp"
#include "common/results/table.hpp"

namespace shakedown::signoff {
namespace {

constexpr std::size_t fewest_peers = 3;

using Entrant = std::pair<Id, std::uint64_t>;  // a series and a route

std::vector<double> figures_in(const Launches& launches) {
  return each_of(launches, [](const auto& launch) { return *launch.second->figure; });
}

Laggard laggard_among(const Clause& clause, const std::map<Entrant, Launches>& entrants) {
  std::map<Id, std::vector<double>> heats;
  std::vector<double> overall;
  for (const auto& [entrant, launches] : entrants) {
    overall.push_back(figure_across(figures_in(launches), clause.across, clause.is_floor()));
    for (const auto& [launch, e] : launches) heats[launch].push_back(*e->figure);
  }
  std::map<Id, double> references;
  for (const auto& [launch, figures] : heats) {
    if (figures.size() >= fewest_peers) references[launch] = median(figures);
  }
  const double reference = median(overall);
  Laggard laggard;
  auto own = overall.begin();
  for (const auto& [entrant, launches] : entrants) {
    if (!clause.met_by(100 * *own++ / reference)) continue;  // The ruling fails it.
    std::vector<double> shares;
    std::optional<double> hidden;
    for (const auto& [launch, e] : launches) {
      if (!references.contains(launch)) continue;
      shares.push_back(100 * *e->figure / references.at(launch));
      if (!clause.met_by(shares.back()) && clause.met_by(100 * *e->figure / reference))
        hidden = shares.back();
    }
    if (!hidden) continue;
    laggard = {
        fmt::format("{} was at {} % of its peers in a launch that was better for them",
                    describe_subject(*launches.begin()->second->subject), format_figure(*hidden)),
        !clause.met_by(figure_across(shares, clause.across, clause.is_floor()))};
    if (laggard.is_decisive) break;
  }
  return laggard;
}

}  // namespace

Laggard behind_in_its_launches(const Clause& clause, const Exhibits& evidence) {
  std::map<std::uint64_t, std::map<Entrant, Launches>> by_load;
  for (const Exhibit& e : evidence) {
    const Exhibit*& worst = by_load[e.load][{e.series, e.route}][e.run->launch];
    if (worst == nullptr || clause.is_floor() == (*e.figure < *worst->figure)) worst = &e;
  }
  Laggard laggard;
  for (const auto& [load, entrants] : by_load) {
    Laggard found = laggard_among(clause, entrants);
    if (found.is_decisive) return found;
    if (!found.finding.empty()) laggard = std::move(found);
  }
  return laggard;
}

}  // namespace shakedown::signoff
