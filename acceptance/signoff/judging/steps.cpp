#include "acceptance/signoff/judging/steps.hpp"

#include <fmt/format.h>

#include "acceptance/signoff/campaign/fabric.hpp"

namespace shakedown::signoff {
namespace {

// A host's NIC or disk, in one case and under one load.
using Port = std::tuple<Id, std::uint64_t, Id, Rail, std::string>;

struct Outing {
  std::set<std::uint64_t> routes;
  std::vector<double> figures;
};

}  // namespace

std::string step_between_subjects(const Hosts& hosts, const Clause& clause,
                                  const Exhibits& evidence) {
  if (clause.across != Across::cv) return {};
  std::map<Port, std::map<Id, Outing>> ports;  // and then by launch
  for (const Exhibit& e : evidence) {
    if (!e.subject->has("peer") && run_of(e).volume.empty()) continue;
    for (const Id host : *e.hosts) {
      Outing& outing =
          ports[{e.series, e.load, host, rail_in(*e.subject), run_of(e).volume}][e.run->launch];
      outing.routes.insert(e.route);
      outing.figures.push_back(*e.figure);
    }
  }
  for (const auto& [port, launches] : ports) {
    std::set<std::set<std::uint64_t>> ways;
    std::vector<double> figures;
    for (const auto& [launch, outing] : launches) {
      ways.insert(outing.routes);
      figures.push_back(median(outing.figures));
    }
    if (ways.size() < 2) continue;
    const double cv = figure_across(figures, Across::cv, false);
    if (clause.met_by(cv)) continue;
    return fmt::format(
        "the figures of {} have a cv of {} % over its folders or partners; find out why, and "
        "launch it alike in a new campaign",
        hosts.names[std::get<2>(port)], format_figure(cv));
  }
  return {};
}

}  // namespace shakedown::signoff
