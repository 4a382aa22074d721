// Fills page.html. Its tags escape all that they are given, but for the drawings.
#include "acceptance/signoff/report/page.hpp"

#include <fmt/chrono.h>

#include <mustache.hpp>

#include "acceptance/signoff/report/charts.hpp"
#include "acceptance/signoff/report/digest.hpp"
#include "acceptance/signoff/report/labels.hpp"
#include "acceptance/signoff/report/wording.hpp"
#include "common/base/text.hpp"
#include "common/base/version.hpp"
#include "common/results/table.hpp"

namespace shakedown::signoff {
namespace {

using Data = kainjow::mustache::data;
using Object = kainjow::mustache::object;
using List = kainjow::mustache::list;
using Strings = std::vector<std::string>;

constexpr const char* page_template =
#include "page_template.inc"
    ;

constexpr std::size_t most_charts = 48, most_rows = 200, most_changes = 20, most_values = 4,
                      most_words = 24;

// For a section that is shown only if there is something in it: {{#name}}{{#rows}}, and {{more}}.
template <class Range, class Row>
Data table(const Range& items, Row row, std::size_t most = most_rows) {
  if (items.empty()) return false;
  List rows;
  for (const auto& item : items) {
    if (rows.size() < most) rows.emplace_back(row(item));
  }
  const std::size_t rest = items.size() - rows.size();
  return Object{{"rows", rows}, {"more", rest > 0 ? Data(std::to_string(rest)) : Data(false)}};
}

template <class Range>
Data texts(const Range& items) {
  return table(items, [](const std::string& text) { return Object{{"text", text}}; });
}

Data explained(const Strings& labels) {
  return table(labels, [](const std::string& label) {
    return Object{{"text", explain_label(label)}};
  });
}

Data if_any(const std::string& text) { return text.empty() ? Data(false) : Data(text); }

Object with_spread(Object row, const Spread& spread) {
  row.emplace("within", percent_text(spread.within_launch));
  row.emplace("launches", percent_text(spread.between_launches));
  row.emplace("nodes", percent_text(spread.between_subjects));
  return row;
}

std::string meaning(Outcome outcome) {
  switch (outcome) {
    case Outcome::wrong:
      return "The machine gave a wrong answer.";
    case Outcome::incomplete:
      return "Not everything was tested, so this campaign cannot accept the machine.";
    case Outcome::fail:
      return "At least one clause of the contract was not met.";
    case Outcome::pass:
      return "Every clause of the contract was measured, verified and met.";
    case Outcome::verified:
      break;
  }
  return "The answers were right. No contract was given, so no figure was judged.";
}

Object clause_row(const Finding& finding) {
  const Clause& clause = finding.clause;
  const Verdict& verdict = finding.verdict;
  std::string measured = "-", worst, extent;
  if (verdict.measured) {
    measured = measured_text(clause, verdict);
    worst = describe_subject(verdict.worst_subject) + " at " +
            finding.app->schema.display(verdict.worst_case);
    extent = counted(finding.subjects, "subject") + ", " + counted(finding.launches, "launch");
  }
  return with_spread(
      {{"id", clause.id},
       {"verdict", ruling_name(verdict.ruling)},
       {"class", replace_all(lower(ruling_name(verdict.ruling)), " ", "-")},
       {"what", fmt::format("{}: {} {}", clause.miniapp, clause.stat, clause.metric)},
       {"where", describe_demands(clause)},
       {"own_words", texts(describe_notes(clause))},
       {"limit", limit_text(clause)},
       {"measured", measured},
       {"margin", verdict.margin ? fmt::format("{:+.1f}%", *verdict.margin) : "-"},
       {"worst", if_any(worst)},
       {"extent", extent},
       {"hardware", finding.hardware},
       {"labels", explained(verdict.labels)},
       {"reason", if_any(verdict.reason)},
       {"disagreement", if_any(finding.disagreement)}},
      finding.spread);
}

Object change_row(const Change& change) {
  const Schema& schema = change.app->schema;
  return {{"class", change.slowdown() > 1 ? "fail" : "pass"},
          {"direction", change.slowdown() > 1 ? "worse" : "better"},
          {"what", schema.name + ": " + change.metric->name},
          {"case", schema.display(change.parameters)},
          {"subject", describe_changed(change)},
          {"before", format_quantity(change.before, change.metric->unit)},
          {"after", format_quantity(change.after, change.metric->unit)},
          {"change", fmt::format("{:+.1f}%", change.percent())},
          {"spread", percent_text(change.spread)}};
}

Object figures_table(const App& app, const std::vector<Overview>& overviews) {
  const Fields shared = shared_keys(app, overviews);
  std::set<std::size_t> columns;
  Strings labels;
  for (const Overview& overview : overviews) {
    for (const std::string& label : overview.labels) add_once(labels, label);
    for (std::size_t i = 0; i < overview.medians.size(); ++i) {
      if (overview.medians[i]) columns.insert(i);
    }
  }
  List metrics;
  for (const std::size_t i : columns) {
    metrics.emplace_back(replace_all(app.schema.metrics[i].name, "_", " "));
  }
  const auto row = [&](const Overview& overview) {
    List cells;
    for (const std::size_t i : columns) {
      const std::optional<Fleet>& fleet = overview.medians[i];
      cells.emplace_back(fleet ? format_quantity(fleet->median, app.schema.metrics[i].unit) : "-");
    }
    const Case& parameters = app.series[overview.series].parameters;
    const std::string slowest = describe_subject(app.subjects[overview.fleet.slowest].fields);
    return with_spread({{"case", app.schema.display(without(parameters, shared))},
                        {"labels", if_any(join(overview.labels, ", "))},
                        {"slowest", if_any(overview.fleet.subjects > 1 ? slowest : "")},
                        {"cells", cells}},
                       overview.fleet.spread);
  };
  return {{"miniapp", app.schema.name},
          {"extent", counted(app.launches, "launch")},
          {"shared", app.schema.display(shared)},
          {"glossary", explained(labels)},
          {"metrics", metrics},
          {"cases", table(overviews, row)}};
}

// A value that several miniapps share is listed once.
Data software_table(const Campaign& campaign) {
  struct Use {
    Strings miniapps;
    std::set<Id> hosts;
  };
  std::map<std::string, std::map<std::string, Use>> uses;
  for (const auto& [miniapp, app] : campaign.apps) {
    for (const auto& [name, values] : app.software) {
      for (const auto& [value, hosts] : values) {
        uses[name][value].miniapps.push_back(miniapp);
        uses[name][value].hosts.insert(hosts.begin(), hosts.end());
      }
    }
  }
  const auto value_row = [&](const std::pair<const std::string, Use>& entry) {
    const auto& [miniapps, hosts] = entry.second;
    return Object{
        {"value", entry.first},
        {"miniapps", miniapps.size() == campaign.apps.size() ? "all" : join(miniapps, ", ")},
        {"hosts",
         hosts.size() <= 3 ? campaign.hosts.list(hosts, 3) : counted(hosts.size(), "host")}};
  };
  return table(uses, [&](const auto& entry) {
    return Object{{"name", entry.first}, {"values", table(entry.second, value_row, most_values)}};
  });
}

void add_charts(const Assessment& assessment, Data& page, Strings& warnings) {
  bool cut = false;
  const auto row = [](const Chart& chart) {
    List legend;
    for (const auto& [colour, text] : chart.legend) {
      legend.emplace_back(Object{{"colour", colour}, {"text", text}});
    }
    return Object{{"title", chart.title},
                  {"caption", chart.caption},
                  {"svg", chart.plot.draw()},
                  {"legend", legend}};
  };
  try {
    page.set("charts", table(plan_charts(assessment, most_charts, cut), row));
    page.set("charts_cut", cut);
  } catch (const std::runtime_error& error) {
    warnings.push_back(std::string("the page has no plots: ") + error.what());
  }
}

void add_particulars(const Options& options, const Inputs& inputs, Data& page) {
  const Campaign& campaign = inputs.campaign;
  page.set("extent", describe_extent(campaign));
  page.set("hosts", campaign.hosts.list(campaign.hosts_that_ran(), 8));
  page.set("roster",
           if_any(options.hosts.empty() ? "" : counted(inputs.roster.names().size(), "host")));
  page.set("titles", texts(inputs.contract.titles));
  page.set("contract", if_any(options.limits));
  page.set("checksum", inputs.contract_checksum);
  if (!campaign.start_times.empty()) {
    page.set("period", *campaign.start_times.begin() + " to " + *campaign.start_times.rbegin());
  }
  page.set("written", fmt::format("{:%Y-%m-%dT%H:%M:%SZ} by signoff {}",
                                  fmt::gmtime(std::time(nullptr)), version()));
  Strings words = options.command;
  if (words.size() > most_words) {
    words.resize(most_words);
    words.emplace_back("…");
  }
  page.set("command", join(words, " "));
  page.set("notes", texts(campaign.notes));
  page.set("software", software_table(campaign));
}

void add_faults(const Assessment& assessment, Data& page) {
  const Campaign& campaign = assessment.inputs.campaign;
  page.set("wrong_answers", texts(campaign.wrong_answers));
  page.set("wrong_set_aside", texts(wrong_answers_set_aside(campaign)));
  page.set("repairs", texts(describe_repairs(assessment.inputs)));
  page.set("cuts", texts(describe_cuts(assessment.inputs.history)));
  page.set("shortfalls", texts(assessment.shortfalls));
  page.set("pull", table(assessment.nodes_to_pull(), [&](const auto& node) {
             return Object{
                 {"host", node.first},
                 {"evidence", describe_charges(assessment.blame.nodes.at(node.second), 6)}};
           }));
  const auto row = [](const Check& check) {
    return Object{{"part", check.name}, {"evidence", check.suspect.evidence}};
  };
  page.set("switches", table(switches_to_check(assessment, 6), row));
  page.set("rails", table(rails_to_check(assessment, 6), row));
  page.set("gpus", table(gpus_to_check(assessment, 6), row));
  page.set("links", table(links_to_check(assessment, " – "), row));
  page.set("widespread", texts(assessment.blame.widespread));
}

}  // namespace

std::string render_page(const Options& options, const Assessment& assessment, Strings& warnings) {
  const Outcome outcome = assessment.outcome();
  Data page = Object{{"result", outcome_name(outcome)},
                     {"result_class", lower(outcome_name(outcome))},
                     {"meaning", meaning(outcome)},
                     {"tally", describe_tally(assessment)},
                     {"clauses", table(assessment.findings, clause_row, most_clauses)}};
  add_particulars(options, assessment.inputs, page);
  add_faults(assessment, page);
  page.set("digest", table(digest_of(assessment), [](const DigestEntry& entry) {
             return Object{
                 {"heading", entry.heading}, {"tone", entry.tone}, {"lines", texts(entry.lines)}};
           }));
  if (assessment.comparison) {
    page.set("baseline", texts(describe_comparison(*assessment.comparison)));
    page.set("changes", table(assessment.comparison->changes, change_row, most_changes));
  }
  List figures;
  for (const auto& [name, overviews] : assessment.overviews) {
    figures.emplace_back(figures_table(assessment.inputs.campaign.apps.at(name), overviews));
  }
  page.set("figures", figures);
  add_charts(assessment, page, warnings);
  page.set("warnings", texts(warnings));

  kainjow::mustache::mustache filler(page_template);
  filler.set_custom_escape(escape_html);
  return filler.render(page);
}

std::string render_page_of_error(const std::string& cause) {
  return "<!DOCTYPE html>\n<meta charset=\"utf-8\">\n<title>Acceptance report: INCOMPLETE</title>\n"
         "<h1>Acceptance report: INCOMPLETE</h1>\n<p>signoff stopped before it had judged: " +
         escape_html(printable(cause)) + "</p>\n";
}

}  // namespace shakedown::signoff
