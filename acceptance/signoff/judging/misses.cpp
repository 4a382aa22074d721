#include "acceptance/signoff/judging/misses.hpp"

#include <fmt/format.h>

#include "acceptance/signoff/campaign/fabric.hpp"
#include "common/results/table.hpp"

namespace shakedown::signoff {
namespace {

using Standings = std::vector<Standing>;

// A round lasts as long as its slowest pair, so its aggregate is in proportion to that pair's own
// figure. A pair that is fast enough for a round to meet the limit has no part in the miss.
void excuse_fast_pairs(const Finding& finding, const Standings& standings, Archive& archive,
                       std::vector<Trial>& trials) {
  const Clause& clause = finding.clause;
  const Schema& schema = finding.app->schema;
  const std::string metric = clause.metric.substr(clause.metric.find('_') + 1);
  // Versions without rails are judged as they were released.
  if (!contains(schema.subject, "rail") || schema.metric(metric) == nullptr) return;
  std::map<std::pair<Id, Id>, double> of_subject;
  for (const Figure& figure : figures_of(results_beside(finding, standings, archive),
                                         measure_of(schema, metric, "mean"))) {
    of_subject[{figure.series, figure.identity}] =
        clause.across == Across::worst ? figure.launches.front() : figure.value;
  }
  std::vector<double> own;
  double slowest_round = HUGE_VAL;
  for (const Standing& standing : standings) {
    const auto found = of_subject.find({standing.exhibit.series, standing.exhibit.identity});
    if (found == of_subject.end()) return;
    own.push_back(found->second);
    slowest_round = std::min(slowest_round, standing.figure);
  }
  const double slowest_pair = std::ranges::min(own);
  for (std::size_t i = 0; i < trials.size(); ++i) {
    if (clause.met_by(slowest_round * (own[i] / slowest_pair))) trials[i].failed = false;
  }
}

// A subject with few launches, as after its repair, cannot outvote one that was slow for all. It is
// excused if, wherever it missed, so did most of the subjects that pass.
void excuse_slow_launches(Finding& finding, const Standings& standings, Archive& archive,
                          std::vector<Trial>& trials) {
  const Clause& clause = finding.clause;
  const auto key_of = [](const Exhibit& e) { return std::tuple(e.series, e.route, e.load); };
  std::map<std::tuple<Id, std::uint64_t, std::uint64_t>, std::size_t> positions;
  for (std::size_t i = 0; i < standings.size(); ++i) positions[key_of(standings[i].exhibit)] = i;
  struct Turnout {
    std::set<std::size_t> passing, dipped, failing;  // The last two missed in this launch.
  };
  std::map<Id, Turnout> launches;
  for (const Exhibit& e : archive.exhibits(results_beside(finding, standings, archive), clause)) {
    const auto found = positions.find(key_of(e));
    if (found == positions.end() || e.set_aside || !e.figure) continue;
    const std::size_t i = found->second;
    Turnout& turnout = launches[e.run->launch];
    if (!trials[i].failed) turnout.passing.insert(i);
    if (!compare(*e.figure, clause.op, limit_for(clause, standings[i])))
      (trials[i].failed ? turnout.failing : turnout.dipped).insert(i);
  }
  std::set<std::size_t> excused, accused;
  for (auto& [launch, turnout] : launches) {
    const bool slow_for_all =
        turnout.dipped.size() >= 2 && 2 * turnout.dipped.size() > turnout.passing.size();
    (slow_for_all ? excused : accused).merge(turnout.failing);
  }
  std::erase_if(excused, [&](std::size_t i) { return accused.contains(i); });
  if (excused.empty()) return;
  for (const std::size_t i : excused) trials[i].failed = false;
  add_once(finding.warnings,
           fmt::format("in {}, {} missed the limit only in launches that were slow for most; run "
                       "it again",
                       clause.id, describe_subject(*standings[*excused.begin()].exhibit.subject)));
}

// A pair that passed an uplink in a smaller run, as in a retest, does not clear it.
Standings without_lighter_crossings(const Clause& clause, Standings standings) {
  std::size_t fewest_hosts = SIZE_MAX;  // of a run that missed the limit across one
  for (const Standing& standing : standings) {
    if (leaves_its_leaf(*standing.exhibit.subject) && !clause.met_by(standing.judged))
      fewest_hosts = std::min(fewest_hosts, standing.exhibit.run->hosts.size());
  }
  if (fewest_hosts == SIZE_MAX) return standings;
  std::erase_if(standings, [&](const Standing& standing) {
    return leaves_its_leaf(*standing.exhibit.subject) &&
           standing.exhibit.run->hosts.size() < fewest_hosts;
  });
  return standings;
}

// Under any load.
bool most_hosts_miss(const std::vector<Trial>& trials) {
  std::set<Id> all, missing;
  for (const Trial& trial : trials) {
    all.insert(trial.hosts->begin(), trial.hosts->end());
    if (trial.failed) missing.insert(trial.hosts->begin(), trial.hosts->end());
  }
  return 2 * missing.size() > all.size();
}

}  // namespace

std::vector<const Reading*> results_beside(const Finding& finding, const Standings& standings,
                                           Archive& archive) {
  const Case axes = standings[0].exhibit.parameters->only(finding.app->schema.axis_names());
  return archive.readings(axes, finding.hosts());
}

double limit_for(const Clause& clause, const Standing& standing) {
  return clause.relative() ? clause.limit * standing.reference / 100 : clause.limit;
}

void blame_misses(Finding& finding, const Standings& judged, Archive& archive, Inquest& inquest) {
  const Clause& clause = finding.clause;
  if (std::ranges::all_of(judged, [&](const Standing& own) { return clause.met_by(own.judged); }))
    return;
  const Standings standings = without_lighter_crossings(clause, judged);
  const std::vector<Id> nobody;  // for a shared file system
  std::vector<Trial> trials;
  for (const Standing& standing : standings) {
    const Exhibit& e = standing.exhibit;
    trials.push_back({e.subject->has("host") ? e.hosts : &nobody, !clause.met_by(standing.judged),
                      rail_in(*e.subject), e.subject, e.parameters});
  }
  if (std::ranges::all_of(standings, is_client, &Standing::exhibit) && most_hosts_miss(trials))
    return;  // The servers may be the cause.
  if (clause.is_aggregate() && clause.is_floor() && clause.unit.base != "%")
    excuse_fast_pairs(finding, standings, archive, trials);
  if (!clause.is_aggregate() && clause.across != Across::cv)
    excuse_slow_launches(finding, standings, archive, trials);
  const auto evidence = [&](std::size_t trial) {
    const Standing& standing = standings[trial];
    const std::string part = describe_subject(
        standing.exhibit.subject->only({"device", "device_id", "peer_device_id", "path"}));
    return fmt::format("{} {}{}", format_figure(standing.judged / clause.unit.factor),
                       clause.unit_text, part.empty() ? "" : " on " + part);
  };
  const bool one_way = standings[0].exhibit.parameters->has("direction");
  inquest.hear(trials, "fails " + clause.id, one_way, evidence);
}

}  // namespace shakedown::signoff
