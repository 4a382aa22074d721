#include "acceptance/signoff/report/digest.hpp"

#include <fmt/format.h>

#include "acceptance/signoff/report/commands.hpp"
#include "acceptance/signoff/report/wording.hpp"
#include "common/results/table.hpp"

namespace shakedown::signoff {
namespace {

using Strings = std::vector<std::string>;

constexpr std::size_t most_lines_each = 5, most_names = 12, longest_line = 260, longest_id = 40;

std::string area_of(const Clause& clause) {
  if (clause.miniapp == "mpi_pingpong") return "the network";
  if (clause.miniapp == "pgas_gather") return "scattered access to memory";
  if (clause.miniapp == "nc4_parallel_io") return "storage";
  return clause.miniapp == "kokkos_umap" ? "hash tables on CPUs or GPUs"
                                         : "the memory of GPUs or other devices";
}

std::string name_of(const Clause& clause) {
  return fmt::format("{} ({}: {})", shortened(clause.id, longest_id), area_of(clause),
                     replace_all(clause.metric, "_", " "));
}

std::string tell_failure(const Finding& finding) {
  const Clause& clause = finding.clause;
  const Verdict& verdict = finding.verdict;
  if (!verdict.measured || clause.met_by(*verdict.measured))
    return name_of(clause) + ": the machine gave a wrong answer.";
  const std::array<const char*, 4> demands = {"at most", "under", "at least", "over"};
  const std::string limit = limit_text(clause);
  Fields subject =
      verdict.worst_subject.only({"host", "device", "device_id", "peer", "peer_device_id", "path"});
  if (clause.is_aggregate()) subject = {{"host", "all pairs together"}};
  return fmt::format(
      "{}: {} {} {}{}, and the contract asks for {}{}.", name_of(clause),
      replace_all(describe_subject(subject), " -> ", " to "),
      clause.across == Across::cv ? "varied by" : "gave", measured_text(clause, verdict),
      clause.relative() ? " of what its peers do" : "",
      demands.at(static_cast<std::size_t>(clause.op)), limit.substr(limit.find(' ')));
}

std::string tell_gap(const Finding& finding, const Hosts& hosts) {
  std::string text = finding.verdict.measured ? "the evidence is not complete" : "it has no figure";
  if (!finding.untested.empty()) text = "it was not measured on " + hosts.list(finding.untested, 4);
  if (!finding.clause.doubt.empty()) return name_of(finding.clause) + ": the clause is unclear.";
  return fmt::format("{}: {}{}.", name_of(finding.clause), text,
                     finding.verdict.measured ? "; what was measured meets the limit" : "");
}

Strings tell_passes(const std::vector<Finding>& findings) {
  std::map<std::string, Strings> ids;
  for (const Finding& finding : findings) {
    if (finding.verdict.ruling == Ruling::pass)
      ids[area_of(finding.clause)].push_back(shortened(finding.clause.id, longest_id));
  }
  Strings lines;
  for (const auto& [area, some] : ids)
    lines.push_back(fmt::format("On {}: {}.", area, first_few(some, most_names)));
  return lines;
}

Strings tell_parts(const Assessment& assessment) {
  Strings lines;
  for (const auto& [name, host] : assessment.nodes_to_pull()) {
    Strings charges;
    for (const auto& [charge, evidence] : assessment.blame.nodes.at(host)) {
      if (charge == "suspect") charges.emplace_back("is slower than its peers");
      if (charge == "dropped out") charges.push_back(fmt::format("dropped out ({})", evidence));
      if (charge.starts_with("wrong")) charges.push_back("gave a " + charge);
      if (charge.starts_with("fails")) charges.push_back(charge);
    }
    lines.push_back(fmt::format("Node {}: {}.", name, first_few(charges, 4)));
  }
  return lines;
}

Strings tell_checks(const Assessment& assessment) {
  Strings lines;
  const auto add = [&](const char* kind, const std::vector<Check>& checks) {
    Strings names;
    for (const Check& check : checks) names.push_back(check.name);
    if (!names.empty()) lines.push_back(kind + first_few(names, most_names) + '.');
  };
  add("Switches, and the cables above them: ", switches_to_check(assessment, 1));
  add("Network cards, numbered from 0 in each node: ", rails_to_check(assessment, 1));
  add("", gpus_to_check(assessment, 1));
  add("Connections between two nodes: ", links_to_check(assessment, " to "));
  if (!assessment.blame.widespread.empty())
    lines.emplace_back(
        "The network as a whole: too many paths miss a limit to blame any one part.");
  return lines;
}

Strings tell_history(const Inputs& inputs) {
  Strings lines, nodes;
  for (const Repair& repair : inputs.history.repairs())
    nodes.push_back(compress_hostlist(repair.nodes));
  if (!nodes.empty()) {
    lines.push_back(fmt::format("{}: {}. What was measured there before a repair does not count.",
                                counted(nodes.size(), "repair"), first_few(nodes, most_names)));
  }
  if (const std::size_t cuts = describe_cuts(inputs.history).size(); cuts > 0)
    lines.push_back("Interrupted, and owed again: " + counted(cuts, "step") + " of the campaign.");
  return lines;
}

}  // namespace

std::vector<DigestEntry> digest_of(const Assessment& assessment) {
  const Campaign& campaign = assessment.inputs.campaign;
  std::vector<DigestEntry> digest;
  const auto add = [&](const char* heading, const char* tone, Strings lines, const char* if_none) {
    if (const std::size_t all = lines.size(); all > most_lines_each) {
      lines.resize(most_lines_each - 1);
      lines.push_back(fmt::format("And {} more, below.", all - lines.size()));
    }
    for (std::string& line : lines) line = shortened(line, longest_line);
    if (!lines.empty()) digest.push_back({heading, tone, lines});
    if (lines.empty() && if_none != nullptr) digest.push_back({heading, "", {if_none}});
  };
  Strings failures, gaps;
  for (const Finding& finding : assessment.findings) {
    if (finding.verdict.ruling == Ruling::fail) failures.push_back(tell_failure(finding));
    if (finding.verdict.ruling == Ruling::not_tested)
      gaps.push_back(tell_gap(finding, campaign.hosts));
  }
  if (gaps.empty() && !assessment.untested.empty())
    gaps.push_back("Not everything was measured on " + campaign.hosts.list(assessment.untested, 4) +
                   '.');
  if (assessment.has_damage) gaps.emplace_back("Some runs did not finish.");
  if (!assessment.plan.empty()) {
    gaps.emplace_back("The campaign had not ended when this was written.");
  } else if (!assessment.inputs.history.journal().unchecked.empty()) {
    gaps.emplace_back("Not every node passed a check at the end of the campaign.");
  }
  const char* nothing = assessment.findings.empty() ? nullptr : "Nothing.";
  add("Wrong answers", "wrong", campaign.wrong_answers, nullptr);
  add("Wrong answers before a repair", "wrong", wrong_answers_set_aside(campaign), nullptr);
  add("Failed", "fail", failures, nothing);
  add("Not tested", "not-tested", gaps, nothing);
  add("Passed", "pass", tell_passes(assessment.findings), nothing);
  add("Repair or replace", "fail", tell_parts(assessment), "No node is named.");
  add("Have checked", "caution", tell_checks(assessment), nullptr);
  add("On the way", "", tell_history(assessment.inputs), nullptr);
  if (!assessment.warnings.empty())
    add("Before signing", "caution", {"Read what is under Warnings, below."}, nullptr);
  return digest;
}

}  // namespace shakedown::signoff
