#include "acceptance/signoff/judging/judge.hpp"

#include <fmt/core.h>

#include "acceptance/signoff/judging/coverage.hpp"
#include "common/base/text.hpp"
#include "common/contract/contract.hpp"
#include "common/results/table.hpp"

namespace shakedown::signoff {
namespace {

using ReadingsByCase = std::vector<std::vector<const Reading*>>;

// By clause.
std::vector<ReadingsByCase> match_readings(const App& app, const ClauseIndex& index) {
  std::vector<ReadingsByCase> matched;
  for (const BoundClause& bound : index.clauses()) matched.emplace_back(bound.cases.size());
  for (const Series& series : app.series) {
    Result result;
    std::vector<ClauseIndex::Match> matches;
    const Reading* last = nullptr;
    for (const Reading& reading : series.readings) {
      const bool new_case = last == nullptr || last->stated_series != reading.stated_series;
      if (new_case) result.parameters = app.series[reading.stated_series].parameters;
      if (new_case || last->subject != reading.subject || last->status != reading.status) {
        result.subject = app.subjects[reading.subject].fields;
        result.status = reading.status;
        matches = index.matches(result);
      }
      last = &reading;
      for (const auto [clause, case_index] : matches)
        matched[clause][case_index].push_back(&reading);
    }
  }
  return matched;
}

// Gathers one clause's finding, case by case.
class ClauseJudge {
 public:
  ClauseJudge(Finding& finding, Blame& blame) : finding_(finding), blame_(blame) {}

  void add(const Evidence& e) {
    for (const Reading* reading : e.readings) {
      if (reading->status == Status::wrong && wrong_.empty()) {
        wrong_ = e.describe(reading->series, reading->subject) +
                 ": wrong: " + e.campaign.texts[reading->reason];
      }
      if (!reading->figure(e.measure.metric, e.measure.stat)) continue;
      ++finding_.verdict.matches;
      add_labels(e.campaign, *reading, finding_.verdict.labels);
    }
    if (gap_.empty()) gap_ = find_gap(e);
    const std::size_t subjects = e.subjects();
    subjects_ = std::min(subjects_, subjects);
    for (const Figure& figure : e.figures) launches_ = std::min(launches_, figure.launches.size());
    if (subjects >= (finding_.clause.relative() ? fewest_for_a_median : 1)) weigh(e);
  }

  void rule(const Campaign& campaign) {
    Verdict& verdict = finding_.verdict;
    std::vector<std::string> reasons = {wrong_, gap_};
    if (!finding_.untested.empty() && verdict.matches > 0) {
      reasons.push_back(fmt::format("not measured on {}: {}",
                                    counted(finding_.untested.size(), "host"),
                                    list_hosts(campaign, finding_.untested, 4)));
    }
    std::erase(reasons, "");
    verdict.reason = join(reasons, "; ");
    if (!wrong_.empty() || (verdict.measured && misses(*verdict.measured))) {
      verdict.ruling = Ruling::fail;
    } else {
      verdict.ruling = verdict.measured && reasons.empty() ? Ruling::pass : Ruling::not_tested;
    }
    if (verdict.measured && finding_.clause.limit > 0) {
      verdict.margin = margin_percent(finding_.clause, *verdict.measured);
    }
    finding_.subjects = subjects_;
    finding_.launches = verdict.matches > 0 ? launches_ : 0;
    if (disputed_ > 1) {
      finding_.disagreement += ", and about " + counted(disputed_ - 1, "other figure");
    }
  }

 private:
  bool misses(double measured) const {
    return !compare(measured, finding_.clause.op, finding_.clause.limit);
  }

  void weigh(const Evidence& e) {
    const Clause& clause = finding_.clause;
    const Fleet fleet = fleet_of(e.figures, e.measure);
    const auto judged = [&](double value) {
      return clause.relative() ? 100 * value / fleet.median : value;
    };
    std::vector<Trial> trials;
    const Figure* worst = &e.figures.front();
    for (const Figure& figure : e.figures) {
      finding_.limits[figure.series] = clause.limit * (clause.relative() ? fleet.median / 100 : 1);
      trials.push_back({&e.app.subjects[figure.subject].hosts, misses(judged(figure.value))});
      if (e.measure.worse(figure.value, worst->value)) worst = &figure;
      note_disagreement(e, figure,
                        std::count_if(figure.launches.begin(), figure.launches.end(),
                                      [&](double value) { return misses(judged(value)); }));
    }
    const auto evidence = [&](std::size_t trial) {
      const Figure& figure = e.figures[trial];
      const Fields& subject = e.app.subjects[figure.subject].fields;
      const std::string device = describe_subject(subject.only({"device", "device_id"}));
      return fmt::format("{} {}{}", format_figure(judged(figure.value) / clause.unit.factor),
                         clause.unit_text, device.empty() ? "" : " on " + device);
    };
    assign_blame(trials, "fails " + clause.id, evidence, blame_);

    Verdict& verdict = finding_.verdict;
    if (verdict.measured && !e.measure.worse(judged(worst->value), *verdict.measured)) return;
    verdict.measured = judged(worst->value);
    verdict.worst_case = e.app.series[worst->series].parameters;
    verdict.worst_subject = e.app.subjects[worst->subject].fields;
    finding_.figures = e.figures;
    finding_.spread = fleet.spread;
    finding_.worst_series = worst->series;
  }

  void note_disagreement(const Evidence& e, const Figure& figure, std::size_t missing) {
    if (missing == 0 || missing == figure.launches.size() || disputed_++ > 0) return;
    finding_.disagreement = fmt::format(
        "launches disagree about {} (the limit is missed in {} of {})",
        describe_subject(e.app.subjects[figure.subject].fields), missing, figure.launches.size());
  }

  Finding& finding_;
  Blame& blame_;
  std::string wrong_, gap_;  // the first of each
  std::size_t subjects_ = SIZE_MAX, launches_ = SIZE_MAX, disputed_ = 0;
};

}  // namespace

std::vector<Finding> judge(const Contract& contract, const Campaign& campaign, const Roster& roster,
                           Blame& blame) {
  std::vector<Finding> findings;
  std::map<std::string, std::size_t> positions;
  for (const Clause& clause : contract.clauses) {
    positions[clause.id] = findings.size();
    findings.push_back({clause,
                        {.id = clause.id,
                         .limit = clause.limit,
                         .unit = clause.unit.base,
                         .reason = "there are no results from " + clause.miniapp}});
  }
  for (const auto& [name, app] : campaign.apps) {
    const ClauseIndex index(app.schema, bind_clauses(contract, app.schema));
    const std::vector<ReadingsByCase> matched = match_readings(app, index);
    for (std::size_t i = 0; i < matched.size(); ++i) {
      const BoundClause& bound = index.clauses()[i];
      Finding& finding = findings[positions.at(bound.clause.id)];
      finding.app = &app;
      finding.measure = measure_of(app.schema, bound.clause.metric, bound.clause.stat);
      finding.measure.lower_is_worse = is_floor(bound.clause);
      const std::vector<Id> expected = hosts_concerned(bound, roster);
      ClauseJudge clause_judge(finding, blame);
      for (std::size_t c = 0; c < bound.cases.size(); ++c) {
        const Evidence evidence{campaign,
                                app,
                                bound,
                                bound.cases[c],
                                matched[i][c],
                                finding.measure,
                                figures_of(matched[i][c], finding.measure)};
        clause_judge.add(evidence);
        add_untested(evidence, expected, finding.untested);
      }
      clause_judge.rule(campaign);
    }
  }
  return findings;
}

}  // namespace shakedown::signoff
