#include "common/contract/contract.hpp"
#include "common/results/table.hpp"

#include <fmt/core.h>

#include <cmath>

namespace shakedown {
namespace {

bool passes_filters(const BoundClause& bound, const Result& result) {
  bool link_named = false;
  for (const Term& term : bound.filters) {
    link_named = link_named || term.key == "link";
    const Value* value = result.parameters.find(term.key);
    if (value == nullptr) value = result.subject.find(term.key);
    // A result that failed before it could observe the key may be one that the clause is about.
    if (value == nullptr ? result.status == Status::verified : !term_holds(term, *value))
      return false;
  }
  const Value* link = result.parameters.find("link");
  return link_named || link == nullptr || *link == Value("inter-node");
}

bool names_other_hosts(const BoundClause& bound, const std::vector<std::string>& hosts) {
  return std::any_of(bound.filters.begin(), bound.filters.end(), [&](const Term& term) {
    const auto named = [&](const std::string& host) { return term_holds(term, host); };
    return (term.key == "host" || term.key == "peer") &&
           std::none_of(hosts.begin(), hosts.end(), named);
  });
}

}  // namespace

ClauseIndex::ClauseIndex(const Schema& schema, std::vector<BoundClause> clauses)
    : axis_names_(schema.axis_names()), clauses_(std::move(clauses)) {
  for (std::size_t clause = 0; clause < clauses_.size(); ++clause) {
    for (std::size_t i = 0; i < clauses_[clause].cases.size(); ++i) {
      by_case_[clauses_[clause].cases[i].str()].push_back({clause, i});
    }
  }
}

std::vector<ClauseIndex::Match> ClauseIndex::matches(const Result& result) const {
  const auto found = by_case_.find(result.parameters.only(axis_names_).str());
  if (found == by_case_.end()) return {};
  std::vector<Match> matches = found->second;
  std::erase_if(matches,
                [&](Match match) { return !passes_filters(clauses_[match.clause], result); });
  return matches;
}

double margin_percent(const Clause& clause, double measured) {
  return 100 * (is_floor(clause) ? measured - clause.limit : clause.limit - measured) /
         clause.limit;
}

std::string subject_identity(const Schema& schema, const Fields& subject) {
  Fields identity = subject.only(schema.subject);
  if (identity.has("host") && identity.has("peer") &&
      identity.text("peer") < identity.text("host")) {
    identity.set("host", subject.text("peer")).set("peer", subject.text("host"));
  }
  return identity.str();
}

LaunchJudge::LaunchJudge(const Schema& schema, std::vector<BoundClause> clauses)
    : schema_(schema), index_(schema, std::move(clauses)) {
  for (const auto& [clause, cases, filters] : index_.clauses()) {
    tallies_.push_back({{.id = clause.id, .limit = clause.limit, .unit = clause.unit.base},
                        std::vector<std::set<std::string>>(cases.size())});
  }
}

void LaunchJudge::add(const Result& result) {
  for (const auto [position, case_index] : index_.matches(result)) {
    const Clause& clause = index_.clauses()[position].clause;
    Tally& tally = tallies_[position];
    const std::optional<double> figure = result.figure(clause.metric, clause.stat);
    if (!figure) {
      std::string& first = result.status == Status::wrong ? tally.wrong : tally.gap;
      if (!first.empty()) continue;
      std::string cause = status_name(result.status) + ": " + result.reason;
      if (result.status == Status::verified) {
        cause = result.metrics.contains(clause.metric) ? "too few samples for " + clause.stat
                                                       : "it has no " + clause.metric;
      }
      first = fmt::format("{}, {}: {}", schema_.display(result.parameters),
                          describe_subject(result.subject), cause);
      continue;
    }
    if (std::set<std::string>& seen = tally.subjects[case_index]; seen.size() < clause.subjects) {
      seen.insert(subject_identity(schema_, result.subject));
    }
    Verdict& verdict = tally.verdict;
    ++verdict.matches;
    for (const std::string& label : result.labels) add_once(verdict.labels, label);
    if (!clause.relative() &&
        (!verdict.measured || is_floor(clause) == (*figure < *verdict.measured))) {
      verdict.measured = figure;
      if (clause.limit > 0) verdict.margin = margin_percent(clause, *figure);
      verdict.worst_case = result.parameters;
      verdict.worst_subject = result.subject;
    }
  }
}

std::vector<Verdict> LaunchJudge::verdicts(const std::vector<std::string>& hosts) const {
  std::vector<Verdict> verdicts;
  for (std::size_t i = 0; i < tallies_.size(); ++i) {
    const BoundClause& bound = index_.clauses()[i];
    const Clause& clause = bound.clause;
    const Tally& tally = tallies_[i];
    const auto fewest =
        std::min_element(tally.subjects.begin(), tally.subjects.end(),
                         [](const auto& a, const auto& b) { return a.size() < b.size(); });
    Verdict& verdict = verdicts.emplace_back(tally.verdict);
    const bool missed = verdict.measured && !compare(*verdict.measured, clause.op, clause.limit);
    std::tie(verdict.ruling, verdict.reason) = [&]() -> std::pair<Ruling, std::string> {
      if (!tally.wrong.empty()) return {Ruling::fail, tally.wrong};
      if (missed && clause.launches == 1) return {Ruling::fail, ""};
      if (names_other_hosts(bound, hosts))
        return {Ruling::deferred, "its hosts are not in this run"};
      if (!tally.gap.empty()) return {Ruling::not_tested, tally.gap};
      if (fewest->empty()) {
        std::string wanted = schema_.display(bound.cases[fewest - tally.subjects.begin()]);
        for (const Term& term : bound.filters)
          wanted += ' ' + term.key + op_text(term.op) + term.value;
        const bool open_link =
            contains(schema_.observed, "link") && wanted.find(" link=") == std::string::npos;
        return {Ruling::not_tested,
                "no result for " + wanted + (open_link ? " (an open link means inter-node)" : "")};
      }
      if (clause.relative()) return {Ruling::deferred, "signoff compares it with the fleet"};
      if (clause.launches > 1) {
        return {Ruling::deferred, fmt::format("it needs {} launches{}", clause.launches,
                                              missed ? "; this one misses the limit" : "")};
      }
      if (fewest->size() < clause.subjects) {
        return {Ruling::deferred, fmt::format("it needs {} subjects, and this run has {}",
                                              clause.subjects, fewest->size())};
      }
      return {Ruling::pass, ""};
    }();
  }
  return verdicts;
}

Outcome outcome_of(const std::vector<Verdict>& verdicts) {
  const auto any = [&](Ruling ruling) {
    return std::any_of(verdicts.begin(), verdicts.end(),
                       [&](const Verdict& v) { return v.ruling == ruling; });
  };
  if (any(Ruling::not_tested)) return Outcome::incomplete;
  if (any(Ruling::fail)) return Outcome::fail;
  return verdicts.empty() || any(Ruling::deferred) ? Outcome::verified : Outcome::pass;
}

std::string render_verdict(const Schema& schema, const Clause& clause, const Verdict& verdict) {
  constexpr std::size_t indent = 12;
  const auto in_unit = [&](double value, int digits) {
    return fmt::format("{:.{}g} {}", value / clause.unit.factor, digits, clause.unit_text);
  };
  std::string line = fmt::format("{:{}}{}: {} {}", ruling_name(verdict.ruling), indent, clause.id,
                                 clause.stat, clause.metric);
  if (verdict.measured) {
    // Enough digits that a near miss does not print as the limit itself.
    const bool near = verdict.margin && std::abs(*verdict.margin) < 1;
    line +=
        ' ' +
        (near ? in_unit(*verdict.measured, 8)
              : format_figure(*verdict.measured / clause.unit.factor) + ' ' + clause.unit_text) +
        ',';
  }
  line += fmt::format(" needs {} {}", op_text(clause.op), in_unit(clause.limit, 12));
  if (verdict.margin) line += fmt::format(" (margin {:+.1f}%)", *verdict.margin);
  if (!verdict.labels.empty()) line += " [" + join(verdict.labels, ", ") + "]";
  std::string text = wrap(line, indent);
  const std::string margin(indent, ' ');
  if (verdict.measured) {
    text += wrap(
        fmt::format("{}worst of {}: {} at {}", margin, verdict.matches,
                    describe_subject(verdict.worst_subject), schema.display(verdict.worst_case)),
        indent);
  }
  return verdict.reason.empty() ? text : text + wrap(margin + verdict.reason, indent);
}

}  // namespace shakedown
