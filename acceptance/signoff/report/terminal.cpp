#include "acceptance/signoff/report/terminal.hpp"

#include <fmt/format.h>

#include "acceptance/signoff/campaign/records.hpp"
#include "acceptance/signoff/report/wording.hpp"
#include "common/base/text.hpp"
#include "common/base/version.hpp"
#include "common/contract/contract.hpp"
#include "common/results/csv.hpp"
#include "common/results/json.hpp"
#include "common/results/table.hpp"

namespace shakedown::signoff {
namespace {

using Strings = std::vector<std::string>;

constexpr std::size_t screen_lines = 50;
constexpr std::size_t most_items = 3;         // in each list
constexpr std::size_t most_cases_listed = 6;  // for each miniapp
constexpr std::size_t longest_note = 240;     // The page has the customer's words whole.

std::size_t lines_in(const std::string& text) { return std::count(text.begin(), text.end(), '\n'); }

std::string more(std::size_t count, std::string_view noun) {
  return count == 0 ? "" : fmt::format("  and {}; --verbose lists all\n", counted(count, noun));
}

std::string list(const std::string& title, const Strings& items, bool verbose) {
  if (items.empty()) return {};
  std::string text = '\n' + wrap(title);
  const std::size_t shown = verbose ? items.size() : std::min(items.size(), most_items);
  for (std::size_t i = 0; i < shown; ++i) text += wrap("  " + items[i], 4);
  return text + more(items.size() - shown, "other");
}

std::string render_finding(const Finding& finding) {
  constexpr std::size_t indent = 12;
  const std::string margin(indent, ' ');
  const auto& [within, launches, subjects] = finding.spread;
  std::string text = render_verdict(finding.app != nullptr ? finding.app->schema : Schema(),
                                    finding.clause, finding.verdict);
  if (const Strings notes = describe_notes(finding.clause); !notes.empty()) {
    const std::string words = shortened(replace_all(join(notes, "; "), "\n", " "), longest_note);
    text += wrap(margin + "notes, not judged but for a count: " + words, indent);
  }
  if (!finding.hardware.empty()) text += wrap(margin + "of " + finding.hardware, indent);
  Strings spreads;
  if (within) spreads.push_back(percent_text(within) + " within a launch");
  if (launches) spreads.push_back(percent_text(launches) + " between launches");
  if (subjects) spreads.push_back(percent_text(subjects) + " between nodes");
  if (!spreads.empty()) text += margin + "spread: " + join(spreads, ", ") + '\n';
  return finding.disagreement.empty() ? text : text + wrap(margin + finding.disagreement, indent);
}

// Where they do not all fit, those that need attention are kept.
std::string render_findings(const std::vector<Finding>& findings, std::size_t most_lines) {
  const auto urgency = [](const Finding& finding) {
    if (finding.verdict.ruling == Ruling::pass) return finding.disagreement.empty() ? 0 : 1;
    return finding.verdict.ruling == Ruling::fail ? 3 : 2;
  };
  std::multimap<int, std::size_t, std::greater<>> order;
  for (std::size_t i = 0; i < findings.size(); ++i) order.emplace(urgency(findings[i]), i);
  std::map<std::size_t, std::string> shown;
  std::size_t lines = 0;
  for (const auto& [rank, position] : order) {
    const std::string text = render_finding(findings[position]);
    lines += lines_in(text);
    if (shown.size() >= most_items && lines > most_lines) break;
    shown.emplace(position, text);
  }
  std::string text = "\n";
  for (const auto& entry : shown) text += entry.second;
  return text + more(findings.size() - shown.size(), "other clause");
}

std::string render_overviews(const App& app, std::vector<Overview> overviews, bool verbose) {
  const Fields shared = shared_keys(app, overviews);
  const std::size_t all = overviews.size();
  if (!verbose && all > most_cases_listed) {
    std::stable_sort(overviews.begin(), overviews.end(), [](const auto& a, const auto& b) {
      return std::tie(a.fleet.spread.between_subjects, a.fleet.spread.between_launches) >
             std::tie(b.fleet.spread.between_subjects, b.fleet.spread.between_launches);
    });
    overviews.resize(most_cases_listed);
  }
  Grid rows = {{"", "metric", "median", "spread: in a launch", "launches", "nodes"}};
  for (const Overview& overview : overviews) {
    const Metric& metric = app.schema.metrics[overview.lead];
    const auto& [within, launches, subjects] = overview.fleet.spread;
    std::string name = app.schema.display(without(app.series[overview.series].parameters, shared));
    if (!overview.labels.empty()) name += " [" + join(overview.labels, ", ") + "]";
    rows.push_back({trim(name), metric.name, format_quantity(overview.fleet.median, metric.unit),
                    percent_text(within), percent_text(launches), percent_text(subjects)});
  }
  return '\n' + wrap(app.schema.name + ' ' + app.schema.display(shared)) + render_grid(rows, 1) +
         more(all - overviews.size(), "steadier case");
}

std::string render_comparison(const Comparison& comparison, bool verbose) {
  Strings changes, notes = describe_comparison(comparison);
  for (const Change& change : comparison.changes) {
    const Schema& schema = change.app->schema;
    changes.push_back(fmt::format("{}: {} {} to {} ({:+.1f}%, spread {}) on {}, {} {}",
                                  change.slowdown() > 1 ? "worse" : "better", change.metric->name,
                                  format_quantity(change.before, change.metric->unit),
                                  format_quantity(change.after, change.metric->unit),
                                  change.percent(), percent_text(change.spread),
                                  describe_changed(change), schema.name,
                                  schema.display(change.parameters)));
  }
  const std::string title = "Since the baseline: " + notes.front();
  notes.erase(notes.begin());
  return (changes.empty() ? '\n' + wrap(title) : list(title, changes, verbose)) +
         list("Also since the baseline:", notes, verbose);
}

Strings lines_of(const std::vector<Check>& checks) {
  Strings lines;
  lines.reserve(checks.size());
  for (const auto& [name, suspect] : checks) lines.push_back(name + ": " + suspect.evidence);
  return lines;
}

// All that follows the clauses.
std::string render_closing(const Assessment& assessment, bool verbose) {
  const Campaign& campaign = assessment.inputs.campaign;
  const std::size_t most_charges = verbose ? SIZE_MAX : 2;
  Strings nodes;
  for (const auto& [name, host] : assessment.nodes_to_pull()) {
    nodes.push_back(name + ": " + describe_charges(assessment.blame.nodes.at(host), most_charges));
  }
  return (assessment.comparison ? render_comparison(*assessment.comparison, verbose) : "") +
         list("Nodes to pull:", nodes, verbose) +
         list("Switches to check:", lines_of(switches_to_check(assessment, most_charges)),
              verbose) +
         list("Rails to check:", lines_of(rails_to_check(assessment, most_charges)), verbose) +
         list("GPUs to check:", lines_of(gpus_to_check(assessment, most_charges)), verbose) +
         list("Pairs to check, where neither end is shown to be the cause:",
              lines_of(links_to_check(assessment)), verbose) +
         list("Misses so widespread that no part is accused:", assessment.blame.widespread,
              verbose) +
         list("Wrong answers:", campaign.wrong_answers, verbose) +
         list("Wrong answers from before a repair:", wrong_answers_set_aside(campaign), verbose) +
         list("Repairs:", describe_repairs(assessment.inputs), verbose) +
         list("Steps that were cut short:", describe_cuts(assessment.inputs.history), verbose) +
         list("Incomplete:", assessment.shortfalls, verbose) +
         fmt::format("\nRESULT: {} ({})\n", outcome_name(assessment.outcome()),
                     printable(describe_tally(assessment)));
}

}  // namespace

std::string render_summary(const Options& options, const Assessment& assessment) {
  const Campaign& campaign = assessment.inputs.campaign;
  const std::string closing = render_closing(assessment, options.verbose);
  std::string text = wrap(fmt::format("signoff {}: {}", version(), describe_extent(campaign)));
  if (assessment.findings.empty()) {
    for (const auto& [name, overviews] : assessment.overviews) {
      if (!overviews.empty())
        text += render_overviews(campaign.apps.at(name), overviews, options.verbose);
    }
    return text + closing;
  }
  text += wrap("contract: " + options.limits + ", SHA-256 " + assessment.inputs.contract_checksum);
  if (const Strings& titles = assessment.inputs.contract.titles; !titles.empty())
    text += wrap("  " + shortened(replace_all(join(titles, "; "), "\n", " "), longest_note));
  const std::size_t room = screen_lines - std::min(screen_lines, lines_in(text + closing) + 2);
  return text + render_findings(assessment.findings, options.verbose ? SIZE_MAX : room) + closing;
}

std::string render_csv(const Assessment& assessment) {
  std::string text =
      "id,miniapp,where,metric,stat,op,limit,unit,verdict,measured,margin_percent,subjects,"
      "launches,spread_within_launch,spread_between_launches,spread_between_nodes,worst_subject,"
      "worst_case,labels,reason,disagreement,notes,hardware\n";
  const auto number = [](std::optional<double> value, double factor = 1) {
    return value ? fmt::format("{:.12g}", *value / factor) : "";
  };
  for (const Finding& finding : assessment.findings) {
    const Clause& clause = finding.clause;
    const Verdict& verdict = finding.verdict;
    text += join({csv_cell(clause.id),
                  clause.miniapp,
                  csv_cell(clause.where),
                  csv_cell(clause.metric),
                  clause.stat,
                  op_text(clause.op),
                  number(clause.limit, clause.unit.factor),
                  csv_cell(clause.unit_text),
                  ruling_name(verdict.ruling),
                  number(verdict.measured, clause.unit.factor),
                  number(verdict.margin),
                  std::to_string(finding.subjects),
                  std::to_string(finding.launches),
                  number(finding.spread.within_launch),
                  number(finding.spread.between_launches),
                  number(finding.spread.between_subjects),
                  csv_cell(describe_subject(verdict.worst_subject)),
                  csv_cell(verdict.worst_case.str()),
                  csv_cell(join(verdict.labels, " ")),
                  csv_cell(verdict.reason),
                  csv_cell(finding.disagreement),
                  csv_cell(join(describe_notes(clause), "; ")),
                  csv_cell(finding.hardware)},
                 ",") +
            '\n';
  }
  return text;
}

std::string render_json(const Assessment& assessment) {
  const std::string run(own_run_id);
  std::string text;
  for (const auto& [name, host] : assessment.nodes_to_pull()) {
    const std::string evidence = describe_charges(assessment.blame.nodes.at(host), SIZE_MAX);
    text += to_json(run, Suspect{"node", {name}, evidence});
  }
  for (const std::vector<Check>& checks :
       {switches_to_check(assessment, SIZE_MAX), rails_to_check(assessment, SIZE_MAX),
        gpus_to_check(assessment, SIZE_MAX), links_to_check(assessment)}) {
    for (const Check& check : checks) text += to_json(run, check.suspect);
  }
  for (const Finding& finding : assessment.findings) text += to_json(run, finding.verdict);
  return text + to_json(run, EndRecord{assessment.outcome(), "", assessment.shortfalls});
}

std::string render_verdicts_so_far(const Assessment& assessment) {
  constexpr std::size_t most_ids = 20;
  std::map<Ruling, Strings> ids;
  for (const Finding& finding : assessment.findings)
    ids[finding.verdict.ruling].push_back(finding.clause.id);
  Strings parts, nodes;
  for (const auto& [ruling, some] : ids)
    parts.push_back(ruling_name(ruling) + ' ' + first_few(some, most_ids));
  if (!assessment.inputs.campaign.wrong_answers.empty()) parts.emplace_back("WRONG answers");
  for (const auto& [name, host] : assessment.nodes_to_pull()) nodes.push_back(name);
  if (!nodes.empty()) parts.push_back("pull " + first_few(nodes, most_ids));
  return wrap("so far: " + join(parts, "; "));
}

}  // namespace shakedown::signoff
