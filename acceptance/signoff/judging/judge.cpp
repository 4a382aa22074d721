#include "acceptance/signoff/judging/judge.hpp"

#include <fmt/format.h>

#include "acceptance/signoff/judging/debts.hpp"
#include "acceptance/signoff/judging/exhibits.hpp"
#include "acceptance/signoff/judging/hardware.hpp"
#include "acceptance/signoff/judging/leftovers.hpp"
#include "acceptance/signoff/judging/loads.hpp"
#include "acceptance/signoff/judging/misses.hpp"
#include "acceptance/signoff/judging/signs.hpp"
#include "common/results/table.hpp"

namespace shakedown::signoff {
namespace {

using Standings = std::vector<Standing>;

// Host names repeat from one cluster to the next, so nothing tells which is being accepted.
std::string doubt_about_clusters(const Campaign& campaign) {
  std::map<std::string, std::string> files;
  for (const Run& run : campaign.runs) {
    if (!run.cluster.empty() && !run.hosts.empty() && run.hosts.front() < campaign.hosts.members)
      files.emplace(run.cluster, run.file);
  }
  if (files.size() < 2) return {};
  std::vector<std::string> clusters;
  clusters.reserve(files.size());
  for (const auto& [cluster, file] : files) clusters.push_back(in_quotes(cluster) + " in " + file);
  return "the results are from several clusters (SLURM_CLUSTER_NAME is " + first_few(clusters, 3) +
         "); move the others' files away";
}

std::string disagreement_in(const Clause& clause, const std::vector<Standings>& cases) {
  std::string first;
  std::size_t disputed = 0;
  for (const Standings& standings : cases) {
    for (const Standing& standing : standings) {
      const std::size_t missing = std::ranges::count_if(standing.launches, [&](double figure) {
        return !compare(figure, clause.op, limit_for(clause, standing));
      });
      if (missing == 0 || missing == standing.launches.size() || disputed++ > 0) continue;
      first = fmt::format("launches disagree about {} (the limit is missed in {} of {})",
                          describe_subject(*standing.exhibit.subject), missing,
                          standing.launches.size());
    }
  }
  return disputed > 1 ? first + ", and about " + counted(disputed - 1, "other figure") : first;
}

// The standings as the charts and the spreads take them.
std::vector<Figure> figures_from(const Finding& finding, const Standings& standings,
                                 const std::vector<const Reading*>& readings) {
  std::map<std::pair<Id, Id>, Figure> of_subject;
  for (const Figure& figure : figures_of(readings, finding.measure))
    of_subject.emplace(std::pair(figure.series, figure.identity), figure);
  std::vector<Figure> figures;
  for (const Standing& standing : standings) {
    Figure& figure =
        figures.emplace_back(of_subject.at({standing.exhibit.series, standing.exhibit.identity}));
    figure.launches = standing.launches;
    std::ranges::sort(figure.launches);
    figure.value = finding.clause.across == Across::cv ? median(figure.launches) : standing.figure;
  }
  return figures;
}

// A launch whose nodes did not suit the pairing says nothing about them, once another has.
void drop_unpaired_launches(const App& app, const Case& wanted,
                            std::vector<const Reading*>& readings) {
  if (!rule_holds("pairing=near,far", wanted) ||
      std::ranges::count(readings, Status::verified, &Reading::status) == 0)
    return;
  std::erase_if(readings, [&](const Reading* reading) {
    return reading->status == Status::skipped && !app.subjects[reading->subject].fields.has("peer");
  });
}

void note_uneven_parts(Finding& finding, const Hosts& hosts, const Standings& standings) {
  const Clause& clause = finding.clause;
  const std::string uneven = uneven_parts(hosts, standings);
  if (uneven.empty()) return;
  if (finding.subjects < clause.subjects) {
    finding.verdict.reason += "; there are " + uneven;
    return;
  }
  const Fields& subject = *standings.front().exhibit.subject;
  const char* advice =
      "check that no replaced device counts beside its successor, and that none is missing";
  if (clause.subjects == 1 && !subject.has("peer")) advice = "set its subjects to require them all";
  if (subject.has("path")) advice = "give each a clause with path=";
  finding.warnings.push_back(fmt::format("{} has {}; {}", clause.id, uneven, advice));
}

// Returns a standing of each case, if the clause passed.
Standings try_clause(Finding& finding, const BoundClause& bound, const Machine& machine,
                     Archive& archive, Debts& debts, Leftovers& leftovers, Inquest& inquest) {
  const Clause& clause = finding.clause = bound.clause;
  const Schema& schema = finding.app->schema;
  const std::set<Id>* named = finding.named ? &*finding.named : nullptr;
  Judgement judgement = rule(schema, bound, machine, [&](const Case& wanted) {
    std::vector<const Reading*> readings = archive.readings(wanted, named);
    drop_unpaired_launches(*finding.app, wanted, readings);
    std::erase_if(readings, [&](const Reading* reading) {
      return reading->scope != Scope::any && reading->scope != scope_of(clause.metric);
    });
    for (const Reading* reading : readings)
      inquest.note_rail(finding.app->subjects[reading->subject]);
    Exhibits exhibits = archive.exhibits(readings, clause);
    debts.note(readings, exhibits);
    leftovers.note(std::move(readings));
    return exhibits;
  });
  const Verdict& verdict = finding.verdict = judgement.verdict;
  finding.untested = std::move(judgement.untested);
  finding.unfinished = std::move(judgement.unfinished);
  finding.warnings = bound.warnings;
  finding.subjects = judgement.subjects;
  finding.launches = debts.fewest_launches();
  finding.measure = measure_of(schema, clause.metric, clause.stat);
  finding.hardware = describe_hardware(judgement.cases);
  if (!clause.doubt.empty()) return {};

  const bool high_is_best = schema.metric(clause.metric)->better == Better::higher;
  if (clause.across != Across::cv && clause.is_floor() != high_is_best) {
    finding.warnings.push_back(
        fmt::format("{} is read as a sanity bound, which any slower {} meets; if it is the "
                    "promise, turn its op round",
                    clause.id, clause.metric));
  }
  if (verdict.ruling == Ruling::pass) {
    std::ranges::move(doubts_about_pass(machine.hosts, *finding.app, clause, judgement.cases),
                      std::back_inserter(finding.warnings));
    std::ranges::move(debts.signs(), std::back_inserter(finding.warnings));
    std::erase(finding.warnings, "");
  }
  const bool has_level = clause.across != Across::cv;  // A limit on cv is none on any one figure.
  if (has_level) {
    finding.measure.lower_is_worse = clause.is_floor();
    finding.disagreement = disagreement_in(clause, judgement.cases);
  }
  Standings passed;
  for (const Standings& standings : judgement.cases) {
    blame_misses(finding, standings, archive, inquest);
    for (const Standing& standing : standings) {
      if (has_level) finding.limits[standing.exhibit.series] = limit_for(clause, standing);
      if (!finding.figures.empty() || standing.judged != verdict.measured) continue;
      const Case axes = standing.exhibit.parameters->only(schema.axis_names());
      finding.figures = figures_from(finding, standings, archive.readings(axes, named));
      finding.spread = fleet_of(finding.figures, finding.measure).spread;
      finding.worst_series = standing.exhibit.series;
      note_uneven_parts(finding, machine.hosts, standings);
    }
    if (verdict.ruling == Ruling::pass && !standings.empty()) passed.push_back(standings.front());
  }
  return passed;
}

}  // namespace

std::vector<Finding> judge(const Contract& contract, const Campaign& campaign, Inquest& inquest,
                           const History& history, Planner* planner) {
  std::vector<Finding> findings;
  std::map<std::string, std::size_t> positions;
  for (const Clause& clause : contract.clauses) {
    positions[clause.id] = findings.size();
    const std::string reason =
        "there are no results from " + clause.miniapp + "; run it with --limits";
    Finding& finding = findings.emplace_back(Finding{
        clause,
        {.id = clause.id, .limit = clause.limit, .unit = clause.unit.base, .reason = reason}});
    std::vector<std::string> absent;
    for (const std::set<Id>& end : named_ends({clause, {}, clause.terms}, campaign.hosts, absent)) {
      if (!finding.named) finding.named.emplace();
      finding.named->insert(end.begin(), end.end());
    }
    if (planner == nullptr || campaign.apps.contains(clause.miniapp)) continue;
    planner->open(clause, finding.named ? &*finding.named : nullptr).hear({}, {}, {}, {});
  }
  Machine machine{.hosts = campaign.hosts,
                  .doubt = first_of({contract.doubt, doubt_about_clusters(campaign)})};
  for (const auto& [name, app] : campaign.apps) {
    machine.devices = app.devices;
    Archive archive(campaign, app);
    const std::vector<BoundClause> clauses = bind_clauses(contract, app.schema);
    const Loads loads(campaign.hosts, clauses);
    Leftovers leftovers(campaign, app);
    std::map<std::size_t, Standings> passed;  // by position
    for (const BoundClause& bound : clauses) {
      const std::size_t position = positions.at(bound.clause.id);
      Finding& finding = findings[position];
      finding.app = &app;
      const std::set<Id>* named = finding.named ? &*finding.named : nullptr;
      Arrears* arrears =
          planner != nullptr ? &planner->open(contract.clauses[position], named) : nullptr;
      Debts debts(campaign, app, bound.clause, named);
      const Renewer renewer(campaign, history, bound.clause, named);
      machine.debt_in = [&](const Case& wanted, const Exhibits& evidence, const Exhibits& aside) {
        leftovers.mark_judged(evidence);
        const Renewals renewals = renewer(wanted, evidence, aside);
        const Underload underload = loads(bound.clause, named, wanted, evidence);
        if (arrears != nullptr) arrears->hear(wanted, evidence, renewals, underload);
        return first_of({debts(wanted, evidence, aside), renewals.reason, underload.reason});
      };
      passed[position] = try_clause(finding, bound, machine, archive, debts, leftovers, inquest);
      if (arrears != nullptr) arrears->owe(finding.unfinished);
    }
    for (const auto& [position, standings] : passed) {
      Finding& finding = findings[position];
      if (const std::string sign = leftovers.slower_than(finding.clause, standings, archive);
          !sign.empty())
        finding.warnings.push_back(sign);
    }
  }
  return findings;
}

}  // namespace shakedown::signoff
