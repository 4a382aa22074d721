#include "acceptance/signoff/judging/judge.hpp"

#include <fmt/format.h>

#include "acceptance/signoff/judging/common_ends.hpp"
#include "acceptance/signoff/judging/debts.hpp"
#include "acceptance/signoff/judging/exhibits.hpp"
#include "acceptance/signoff/judging/fallbacks.hpp"
#include "acceptance/signoff/judging/former_misses.hpp"
#include "acceptance/signoff/judging/hardware.hpp"
#include "acceptance/signoff/judging/leftovers.hpp"
#include "acceptance/signoff/judging/loads.hpp"
#include "acceptance/signoff/judging/misses.hpp"
#include "acceptance/signoff/judging/signs.hpp"
#include "acceptance/signoff/judging/stretches.hpp"
#include "acceptance/signoff/judging/whole_runs.hpp"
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
  bool is_new = false;
  for (const Standings& standings : cases) {
    for (const Standing& standing : standings) {
      const auto misses = [&](double figure) {
        return !compare(figure, clause.op, limit_for(clause, standing));
      };
      const std::size_t missing = std::ranges::count_if(standing.launches, misses);
      if (missing == 0 || missing == standing.launches.size()) continue;
      // A miss in the last launch may be a fault that has just begun.
      const bool is_last = misses(standing.launches.back());
      if (disputed++ > 0 && (is_new || !is_last)) continue;
      is_new = is_last;
      first = fmt::format("launches disagree about {} (the limit is missed in {} of {}){}",
                          describe_subject(*standing.exhibit.subject), missing,
                          standing.launches.size(),
                          is_last ? ", whose last launch is among those" : "");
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

// Nor does a version that lacked the metric, once another has measured the same hardware as the
// clause asks.
void drop_superseded(const App& app, const BoundClause& bound, const Archive& archive,
                     std::vector<const Reading*>& readings) {
  const Clause& clause = bound.clause;
  const auto predates = [&](const Reading* reading) {
    return reading->age > 0 && !reading->set_aside && reading->status != Status::wrong &&
           app.schema_behind(*reading).metric(clause.metric) == nullptr;
  };
  if (std::ranges::none_of(readings, predates)) return;
  std::set<Id> measured;
  for (const Exhibit& e : archive.exhibits(readings, clause)) {
    if (!e.figure || e.set_aside || !misfit_of(e, bound.filters).empty() ||
        (clause.ranks_per_node > 0 && clause.ranks_per_node != e.run->ranks_per_node))
      continue;
    measured.insert(e.identity);
    if (e.aliases != nullptr) measured.insert(e.aliases->begin(), e.aliases->end());
  }
  std::erase_if(readings, [&](const Reading* reading) {
    return predates(reading) && measured.contains(reading->identity);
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

std::vector<const Reading*> readings_for(const Finding& finding, const BoundClause& bound,
                                         const Case& wanted, Archive& archive) {
  std::vector<const Reading*> readings = archive.readings(wanted, finding.hosts());
  drop_unpaired_launches(*finding.app, wanted, readings);
  std::erase_if(readings, [&](const Reading* reading) {
    return reading->scope != Scope::any && reading->scope != scope_of(finding.clause.metric);
  });
  drop_superseded(*finding.app, bound, archive, readings);
  return readings;
}

void record(Finding& finding, const Judgement& judgement, const Debts& debts,
            const Campaign& campaign) {
  const Clause& clause = finding.clause;
  const Schema& schema = finding.app->schema;
  const Verdict& verdict = finding.verdict = judgement.verdict;
  finding.untested = judgement.untested;
  finding.unfinished = judgement.unfinished;
  finding.subjects = judgement.subjects;
  finding.launches = debts.fewest_launches();
  finding.measure = measure_of(schema, clause.metric, clause.stat);
  finding.hardware = describe_hardware(judgement.cases);
  if (!clause.doubt.empty()) return;
  if (const std::string origin = debts.origin_of_label();
      verdict.ruling == Ruling::not_tested && !origin.empty())
    finding.verdict.reason += "; " + origin;

  const bool high_is_best = schema.metric(clause.metric)->better == Better::higher;
  if (clause.across != Across::cv && clause.is_floor() != high_is_best) {
    finding.warnings.push_back(
        fmt::format("{} is read as a sanity bound, which any slower {} meets; if it is the "
                    "promise, turn its op round",
                    clause.id, clause.metric));
  }
  if (std::string sign = uneven_software(campaign.hosts, *finding.app, clause, judgement.cases);
      !sign.empty())
    finding.warnings.push_back(std::move(sign));
  if (verdict.ruling == Ruling::pass) {
    std::ranges::move(doubts_about_pass(campaign, *finding.app, clause, judgement.cases),
                      std::back_inserter(finding.warnings));
    std::ranges::move(debts.signs(), std::back_inserter(finding.warnings));
    std::erase(finding.warnings, "");
  }
  if (clause.across == Across::cv) return;  // A limit on it is none on any one figure.
  finding.measure.lower_is_worse = clause.is_floor();
  finding.disagreement = disagreement_in(clause, judgement.cases);
  for (const Standings& standings : judgement.cases) {
    const std::string small =
        verdict.ruling == Ruling::fail ? undersized_run(clause, standings) : "";
    if (!small.empty()) add_once(finding.warnings, small);
    for (const Standing& standing : standings)
      finding.limits[standing.exhibit.series] = limit_for(clause, standing);
  }
}

// The reports show the first case that has the verdict's figure.
void record_if_worst(Finding& finding, const Standings& standings, Archive& archive,
                     const Hosts& hosts) {
  const auto worst = std::ranges::find(standings, finding.verdict.measured, &Standing::judged);
  if (!finding.figures.empty() || worst == standings.end()) return;
  finding.figures = figures_from(finding, standings, results_beside(finding, standings, archive));
  finding.spread = fleet_of(finding.figures, finding.measure).spread;
  finding.worst_series = worst->exhibit.series;
  note_uneven_parts(finding, hosts, standings);
}

// It may well have been run as the verdict advises.
void point_to_broken_run(const Campaign& campaign, Finding& finding) {
  if (finding.verdict.reason.find("; run it with --limits") == std::string::npos) return;
  const auto broken = std::ranges::find_if(campaign.runs, [&](const Run& run) {
    return run.miniapp == finding.clause.miniapp && !run.damage.empty();
  });
  if (broken != campaign.runs.end())
    finding.verdict.reason += ", but first see why " + broken->file + " did not finish";
}

// Tries the clauses of one miniapp.
class Bench {
 public:
  Bench(const Campaign& campaign, const App& app, const History& history, Machine& machine,
        Inquest& inquest, CommonEnds& common_ends, const std::vector<BoundClause>& clauses)
      : campaign_(campaign),
        app_(app),
        history_(history),
        machine_(machine),
        inquest_(inquest),
        common_ends_(common_ends),
        loads_(campaign.hosts, clauses) {
    machine_.devices = app.devices;
  }

  // For all clauses, before any is tried: nodes may fail together in different ones.
  void open_clause(Finding& finding, const BoundClause& bound) {
    finding.app = &app_;
    finding.clause = bound.clause;
    if (history_.repairs().empty()) return;
    machine_.debt_in = [&](const Case&, const Exhibits& evidence, const Exhibits& aside) {
      failures_.add_misses(bound.clause, evidence, aside);
      common_ends_.add(bound.clause, evidence, aside);
      return std::string();
    };
    rule(app_.schema, bound, machine_, [&](const Case& wanted) {
      return archive_.exhibits(readings_for(finding, bound, wanted, archive_), bound.clause);
    });
  }

  // `arrears` may be null.
  void try_clause(Finding& finding, const BoundClause& bound, Arrears* arrears) {
    finding.warnings = bound.warnings;
    const std::set<Id>* named = finding.hosts();
    Debts debts(campaign_, history_, app_, bound.clause, named);
    const Renewer renewer(campaign_, history_, failures_, bound.clause, named);
    machine_.debt_in = [&](const Case& wanted, const Exhibits& evidence, const Exhibits& aside) {
      leftovers_.mark_judged(evidence);
      const std::optional<Exhibits> rest = without_interim_runs(
          bound.clause, evidence, pairs_on_probation(bound.clause, evidence, aside));
      const Exhibits& lasting = rest ? *rest : evidence;
      const Renewals renewals = renewer(wanted, evidence, lasting, aside);
      const Underload underload = loads_(bound.clause, named, wanted, evidence);
      if (arrears != nullptr) arrears->hear(wanted, evidence, lasting, renewals, underload);
      return first_of({debts(wanted, evidence, lasting, aside), renewals.reason, underload.reason});
    };
    const Judgement judgement = rule(app_.schema, bound, machine_, [&](const Case& wanted) {
      std::vector<const Reading*> readings = readings_for(finding, bound, wanted, archive_);
      for (const Reading* reading : readings) inquest_.note_rail(app_.subjects[reading->subject]);
      Exhibits exhibits = archive_.exhibits(readings, bound.clause);
      debts.note(readings, exhibits);
      leftovers_.note(std::move(readings));
      drop_partial_launches(app_.schema, bound.clause, exhibits);
      drop_lone_pairs(bound.clause, exhibits);
      return exhibits;
    });
    record(finding, judgement, debts, campaign_);
    if (arrears != nullptr) arrears->owe(finding.unfinished);
    if (!bound.clause.doubt.empty()) return;
    for (const Standings& standings : judgement.cases) {
      blame_misses(finding, standings, archive_, inquest_);
      record_if_worst(finding, standings, archive_, machine_.hosts);
      if (finding.verdict.ruling == Ruling::pass && !standings.empty())
        passed_[&finding].push_back(standings.front());
    }
  }

  // Only once all clauses are tried is it known which results none has judged.
  void note_leftovers() {
    for (const auto& [finding, standings] : passed_) {
      const std::string sign = leftovers_.slower_than(finding->clause, standings, archive_);
      if (!sign.empty()) finding->warnings.push_back(sign);
    }
    if (passed_.empty()) return;
    if (const std::string sign = leftovers_.narrow_link(); !sign.empty())
      passed_.begin()->first->warnings.push_back(sign);
  }

 private:
  const Campaign& campaign_;
  const App& app_;
  const History& history_;
  Machine& machine_;
  Inquest& inquest_;
  CommonEnds& common_ends_;
  const Loads loads_;
  Failures failures_{campaign_, history_.journal(), app_.schema.name};
  Archive archive_{campaign_, app_};
  Leftovers leftovers_{campaign_, app_};
  std::map<Finding*, Standings> passed_;  // a standing of each case
};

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
    planner->open(clause, finding.hosts()).hear({}, {}, {}, {}, {});
  }
  Machine machine{.hosts = campaign.hosts,
                  .doubt = first_of({contract.doubt, doubt_about_clusters(campaign)})};
  CommonEnds common_ends(campaign.hosts, history);
  for (const auto& [name, app] : campaign.apps) {
    const std::vector<BoundClause> clauses = bind_clauses(contract, app.schema);
    Bench bench(campaign, app, history, machine, inquest, common_ends, clauses);
    for (const BoundClause& bound : clauses)
      bench.open_clause(findings[positions.at(bound.clause.id)], bound);
    for (const BoundClause& bound : clauses) {
      const std::size_t position = positions.at(bound.clause.id);
      Finding& finding = findings[position];
      bench.try_clause(finding, bound,
                       planner != nullptr
                           ? &planner->open(contract.clauses[position], finding.hosts())
                           : nullptr);
    }
    bench.note_leftovers();
  }
  if (const std::string sign = common_ends.sign(); !sign.empty())
    findings.front().warnings.push_back(sign);
  for (Finding& finding : findings) point_to_broken_run(campaign, finding);
  return findings;
}

}  // namespace shakedown::signoff
