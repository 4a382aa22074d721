#include "acceptance/signoff/report/wording.hpp"

#include <fmt/chrono.h>

#include "acceptance/signoff/campaign/sightings.hpp"
#include "acceptance/signoff/report/commands.hpp"
#include "common/base/text.hpp"
#include "common/results/table.hpp"
#include "common/run/summary.hpp"

namespace shakedown::signoff {
namespace {

Suspect suspect_of(const std::string& kind, const Part& part, const std::string& evidence,
                   const Campaign& campaign) {
  Suspect suspect{kind, {}, evidence, {part.switches.begin(), part.switches.end()}, part.rail};
  for (const Id host : part.hosts) suspect.hosts.push_back(campaign.hosts.names[host]);
  return suspect;
}

std::string rail_text(const Part& part) {
  return part.rail ? fmt::format(" rail {}", *part.rail) : "";
}

// GPUs count from 0 by address, as the vendors' tools list them, if all of the node's are known.
std::string gpu_text(const Gpu& gpu, const Campaign& campaign) {
  const auto& [host, id] = gpu;
  std::set<std::string> addresses;
  std::size_t on_node = 0;
  for (const auto& [miniapp, app] : campaign.apps) {
    const auto [first, last] = app.devices.equal_range(host);
    for (auto entry = first; entry != last; ++entry) {
      const Fields& device = entry->second;
      if (!is_slot(device.text("device_id"))) continue;
      addresses.insert(device.text("device_id"));
      if (device.has("on_node")) on_node = std::max(on_node, device.count("on_node"));
    }
  }
  const std::string& node = campaign.hosts.names[host];
  if (addresses.size() != on_node || !addresses.contains(id))
    return fmt::format("GPU {} of {}", id, node);
  return fmt::format("GPU {} of {} ({})", std::distance(addresses.begin(), addresses.find(id)),
                     node, id);
}

std::string time_text(double seconds) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(static_cast<std::time_t>(seconds)));
}

}  // namespace

std::string percent_text(std::optional<double> percent) {
  return percent ? fmt::format("{:.{}f}%", *percent, *percent < 10 ? 1 : 0) : "-";
}

std::string describe_extent(const Campaign& campaign) {
  std::size_t launches = 0;
  for (const auto& [name, app] : campaign.apps) launches += app.launches;
  return fmt::format("{} on {}, from {}", counted(launches, "launch"),
                     counted(campaign.hosts_that_ran().size(), "host"),
                     counted(campaign.files.size(), "file"));
}

std::string describe_tally(const Assessment& assessment) {
  std::vector<std::string> parts, counts, rulings, nodes;
  for (const auto& [status, count] : assessment.inputs.campaign.counts) {
    counts.push_back(fmt::format("{} {}", count, status_name(status)));
  }
  parts.push_back(counts.empty() ? "nothing measured" : "results: " + join(counts, ", "));
  std::map<Ruling, int> ruled;
  for (const Finding& finding : assessment.findings) ++ruled[finding.verdict.ruling];
  for (const auto& [ruling, count] : ruled) {
    rulings.push_back(fmt::format("{} {}", count, lower(ruling_name(ruling))));
  }
  if (!rulings.empty()) parts.push_back("clauses: " + join(rulings, ", "));
  if (!assessment.untested.empty()) {
    parts.push_back(counted(assessment.untested.size(), "untested host"));
  }
  if (const std::size_t repairs = assessment.inputs.history.repairs().size(); repairs > 0)
    parts.push_back(counted(repairs, "repair"));
  if (const std::size_t wrong = wrong_answers_set_aside(assessment.inputs.campaign).size();
      wrong > 0)
    parts.push_back(counted(wrong, "wrong answer") + " set aside");
  if (assessment.has_damage) parts.emplace_back("unfinished files");
  if (!assessment.inputs.history.journal().unchecked.empty()) parts.emplace_back("unchecked nodes");
  for (const auto& [name, host] : assessment.nodes_to_pull()) nodes.push_back(name);
  if (!nodes.empty()) parts.push_back("pull: " + first_few(nodes, 2));
  std::vector<std::string> checks;
  for (const auto& [name, suspect] : switches_to_check(assessment, 1))
    checks.push_back(suspect.hosts.empty() ? "switch " + name : name);
  for (const Check& rail : rails_to_check(assessment, 1)) checks.push_back(rail.name);
  for (const auto& [name, gpu] : gpus_to_check(assessment, 1)) {
    if (!contains(nodes, gpu.hosts[0])) checks.push_back(name);
  }
  if (!checks.empty()) parts.push_back("check: " + first_few(checks, 2));
  if (!assessment.blame.links.empty()) {
    parts.push_back(counted(assessment.blame.links.size(), "pair") + " to check");
  }
  return join(parts, "; ");
}

std::vector<std::string> describe_notes(const Clause& clause) {
  std::vector<std::string> notes;
  for (const auto& [heading, text] : clause.notes)
    notes.push_back(heading.empty() ? text.text() : heading + ": " + text.text());
  return notes;
}

std::string describe_demands(const Clause& clause) {
  std::vector<std::string> demands = {clause.where};
  if (clause.launches > 1) demands.push_back("over " + counted(clause.launches, "launch"));
  if (clause.across != Across::median)
    demands.push_back("the " + name_of(ways_across, clause.across) + " of the launches");
  if (clause.subjects > 1) demands.push_back("on " + counted(clause.subjects, "subject"));
  if (clause.samples > 1) demands.push_back("from " + counted(clause.samples, "sample"));
  if (clause.ranks_per_node > 0)
    demands.push_back(counted(clause.ranks_per_node, "rank") + " per node");
  if (clause.duration_seconds > 0)
    demands.push_back(fmt::format("for {:g} h", clause.duration_seconds / 3600));
  if (!clause.forbid.empty()) demands.push_back("never " + join(clause.forbid, " or "));
  if (!clause.allow.empty()) demands.push_back("even if " + join(clause.allow, " or "));
  std::erase(demands, "");
  return join(demands, ", ");
}

std::string describe_charges(const Blame::Charges& charges, std::size_t most) {
  std::vector<std::string> texts;
  for (const auto& [charge, evidence] : charges) {
    texts.push_back(fmt::format("{} ({})", charge, evidence));
  }
  return first_few(texts, most);
}

std::vector<Check> switches_to_check(const Assessment& assessment, std::size_t most_charges) {
  std::vector<Check> checks;
  for (const auto& [part, charges] : assessment.blame.switches) {
    Suspect suspect = suspect_of("switch", part, describe_charges(charges, most_charges),
                                 assessment.inputs.campaign);
    std::string name = join(suspect.switches, " or ");
    if (!part.hosts.empty())
      name = fmt::format("switch {} or node {}", name, join(suspect.hosts, " or "));
    constexpr std::string_view doubt = "; the evidence cannot tell them apart";
    if (part.switches.size() + part.hosts.size() > 1 &&
        suspect.evidence.find(doubt) == std::string::npos)
      suspect.evidence += doubt;
    checks.push_back({name + rail_text(part), std::move(suspect)});
  }
  return checks;
}

std::vector<Check> rails_to_check(const Assessment& assessment, std::size_t most_charges) {
  const Campaign& campaign = assessment.inputs.campaign;
  std::vector<Check> checks;
  for (const auto& [part, charges] : assessment.blame.rails) {
    const auto nic = campaign.fabric.nics.find({part.hosts[0], part.rail});
    std::string evidence = nic == campaign.fabric.nics.end() ? "" : "NIC " + nic->second + ", ";
    evidence += describe_charges(charges, most_charges);
    checks.push_back({campaign.hosts.names[part.hosts[0]] + rail_text(part),
                      suspect_of("rail", part, evidence, campaign)});
  }
  return checks;
}

std::vector<Check> gpus_to_check(const Assessment& assessment, std::size_t most_charges) {
  const Campaign& campaign = assessment.inputs.campaign;
  std::vector<Check> checks;
  for (const auto& [gpu, charges] : assessment.blame.gpus) {
    Suspect suspect = suspect_of("gpu", {.hosts = {gpu.first}},
                                 describe_charges(charges, most_charges), campaign);
    suspect.device_id = gpu.second;
    checks.push_back({gpu_text(gpu, campaign), std::move(suspect)});
  }
  return checks;
}

std::vector<Check> links_to_check(const Assessment& assessment, std::string_view dash) {
  std::vector<Check> checks;
  for (const auto& [part, charge] : assessment.blame.links) {
    Suspect suspect = suspect_of("link", part, charge, assessment.inputs.campaign);
    checks.push_back({join(suspect.hosts, dash) + rail_text(part), std::move(suspect)});
  }
  return checks;
}

std::vector<std::string> describe_repairs(const Inputs& inputs) {
  const History& history = inputs.history;
  std::vector<std::string> lines;
  for (std::size_t i = 0; i < history.repairs().size(); ++i) {
    const auto& [nodes, seconds, note] = history.repairs()[i];
    const SetAside& aside = inputs.campaign.set_aside[i];
    std::string line = compress_hostlist(nodes) + " at " + time_text(seconds);
    if (!note.empty()) line += " (" + note + ")";
    std::set<std::string> lost;  // Each job records it anew.
    for (const Loss& loss : history.journal().losses) {
      if (history.first_repair({history.own_name(loss.node)}, loss.seconds) == i &&
          lost.insert(loss.node).second)
        line += fmt::format("; {} had dropped out: {}", loss.node, loss.cause);
    }
    if (!aside.suspects.empty())
      line += "; suspected before: " + first_few({aside.suspects.begin(), aside.suspects.end()}, 3);
    std::vector<std::string> counts;
    counts.reserve(aside.results.size());
    for (const auto& [miniapp, count] : aside.results)
      counts.push_back(counted(count, "result") + " of " + miniapp);
    if (!aside.deaths.empty()) line += "; it excused " + counted(aside.deaths.size(), "dead run");
    lines.push_back(line + (counts.empty()
                                ? "; it set no result aside"
                                : fmt::format("; set aside: {}, in {}", join(counts, ", "),
                                              counted(aside.files.size(), "file"))));
  }
  return lines;
}

std::vector<std::string> describe_cuts(const History& history) {
  std::vector<std::string> lines;
  for (const Step& step : history.journal().steps) {
    if (!step.cut) continue;
    lines.push_back(fmt::format("{} on {}, at {}: {}", step.folder, compress_hostlist(step.nodes),
                                time_text(step.cut->seconds), step.cut->cause));
  }
  return lines;
}

std::vector<std::string> wrong_answers_set_aside(const Campaign& campaign) {
  std::vector<std::string> all;
  for (const SetAside& aside : campaign.set_aside)
    all.insert(all.end(), aside.wrong_answers.begin(), aside.wrong_answers.end());
  return all;
}

std::vector<std::string> describe_comparison(const Comparison& comparison) {
  std::vector<std::string> lines = {fmt::format(
      "{} beyond the spread between launches, in {} compared.",
      counted(comparison.changes.size(), "change"), counted(comparison.compared, "case"))};
  if (comparison.without_spread > 0) {
    lines.push_back(counted(comparison.without_spread, "case") +
                    " not compared: with one launch on each side, the spread is unknown.");
  }
  if (comparison.added + comparison.dropped > 0) {
    lines.push_back(fmt::format("{} only in the baseline, and {} only in this campaign.",
                                counted(comparison.dropped, "case"), comparison.added));
  }
  if (!comparison.lost_hosts.empty()) {
    lines.push_back("Hosts only in the baseline: " + first_few(comparison.lost_hosts, 8));
  }
  lines.insert(lines.end(), comparison.software.begin(), comparison.software.end());
  return lines;
}

std::string describe_changed(const Change& change) {
  return change.subject ? describe_subject(change.app->subjects[*change.subject].fields)
                        : "median subject";
}

Fields shared_keys(const std::vector<Case>& cases) {
  Fields shared = cases.empty() ? Fields() : cases.front();
  for (const Case& c : cases) shared = in_common(shared, c);
  return shared;
}

Fields shared_keys(const App& app, const std::vector<Overview>& overviews) {
  std::vector<Case> cases;
  cases.reserve(overviews.size());
  for (const Overview& overview : overviews)
    cases.push_back(app.series[overview.series].parameters);
  return shared_keys(cases);
}

Fields without(const Fields& all, const Fields& dropped) {
  Fields kept;
  for (const auto& [key, value] : all) {
    if (!dropped.has(key)) kept.set(key, value);
  }
  return kept;
}

}  // namespace shakedown::signoff
