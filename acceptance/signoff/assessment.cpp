#include "acceptance/signoff/assessment.hpp"

#include <fmt/format.h>
#include <malloc.h>

#include <filesystem>
#include <fstream>
#include <future>

#include "acceptance/signoff/campaign/identity.hpp"
#include "acceptance/signoff/campaign/loader.hpp"
#include "acceptance/signoff/campaign/record_stream.hpp"
#include "acceptance/signoff/judging/lanes.hpp"
#include "acceptance/signoff/judging/last_launches.hpp"
#include "acceptance/signoff/judging/loss_signs.hpp"
#include "acceptance/signoff/judging/notes.hpp"
#include "acceptance/signoff/judging/repair_signs.hpp"
#include "acceptance/signoff/judging/retests.hpp"
#include "acceptance/signoff/sha256.hpp"
#include "common/base/text.hpp"
#include "common/contract/contract.hpp"
#include "common/run/host.hpp"

namespace shakedown::signoff {
namespace {

std::vector<Overview> overviews_of(const Campaign& campaign, const App& app) {
  std::vector<Overview> overviews;
  for (Id id = 0; id < app.series.size(); ++id) {
    Overview overview{id};
    for (const Metric& metric : app.schema.metrics) {
      const Measure measure = measure_of(app.schema, metric.name, "median");
      const std::vector<Figure> figures = figures_of(app.series[id], measure);
      overview.medians.emplace_back();
      if (figures.empty()) continue;
      const Fleet& fleet = overview.medians.back().emplace(fleet_of(figures, measure));
      if (overview.fleet.subjects > 0) continue;
      overview.lead = measure.metric;
      overview.fleet = fleet;
    }
    for (const Reading& reading : app.series[id].readings) {
      add_labels(campaign, reading, overview.labels);
    }
    if (overview.fleet.subjects > 0) overviews.push_back(std::move(overview));
  }
  return overviews;
}

// The members that are behind no verified result at all.
std::set<Id> hosts_without_results(const Campaign& campaign) {
  std::vector<bool> tested(campaign.hosts.names.size());
  for (const auto& [name, app] : campaign.apps) {
    for (const Series& series : app.series) {
      for (const Reading& reading : series.readings) {
        if (reading.status != Status::verified) continue;
        for (const Id host : campaign.hosts_behind(app, reading)) tested[host] = true;
      }
    }
  }
  std::set<Id> hosts;
  for (Id host = 0; host < campaign.hosts.members; ++host) {
    if (!tested[host]) hosts.insert(host);
  }
  return hosts;
}

// Whether a miniapp has clauses, and they are all about other hosts than these.
bool is_exempt(const Assessment& assessment, const std::string& miniapp,
               const std::vector<Id>& hosts) {
  bool has_clauses = false;
  for (const Finding& finding : assessment.findings) {
    if (finding.clause.miniapp != miniapp) continue;
    has_clauses = true;
    const auto is_named = [&](Id host) { return finding.named->contains(host); };
    if (!finding.named || std::ranges::any_of(hosts, is_named)) return false;
  }
  return has_clauses && !hosts.empty();
}

// A run that could not start, on a node that no clause of its miniapp is about, harms nothing.
void list_shortfalls(Assessment& assessment) {
  const Campaign& campaign = assessment.inputs.campaign;
  std::set<Id>& untested = assessment.untested;
  if (!assessment.inputs.roster.names().empty()) untested = hosts_without_results(campaign);
  std::set<Id> excused;
  std::vector<std::string> damage;
  for (const Run& run : campaign.absentees) {
    if (!is_exempt(assessment, run.miniapp, run.hosts)) damage.push_back(run.damage);
  }
  for (const Run& run : campaign.runs) {
    if (!run.has_results && is_exempt(assessment, run.miniapp, run.hosts)) {
      for (const Id host : run.hosts) {
        if (untested.erase(host) > 0) excused.insert(host);
      }
    } else if (!run.damage.empty()) {
      damage.push_back(run.damage);
    }
  }
  damage.insert(damage.end(), campaign.damage.begin(), campaign.damage.end());
  const Journal& journal = assessment.inputs.history.journal();
  damage.insert(damage.end(), journal.damage.begin(), journal.damage.end());
  for (const Step& step : journal.steps) {
    if (!step.ended && !step.cut)
      damage.push_back(step.folder + " has not ended: it is running, or its job was killed");
  }
  assessment.has_damage = !damage.empty();
  for (const Finding& finding : assessment.findings) {
    untested.insert(finding.untested.begin(), finding.untested.end());
  }
  std::erase_if(excused, [&](Id host) { return untested.contains(host); });
  if (!excused.empty()) {
    assessment.warnings.push_back(
        "no clause is about these hosts, and nothing was measured there: " +
        campaign.hosts.list(excused, 4));
  }

  std::vector<std::string>& shortfalls = assessment.shortfalls;
  if (!campaign.counts.contains(Status::verified)) shortfalls.emplace_back("nothing was measured");
  for (const Loss& loss : assessment.inputs.history.open_losses())
    shortfalls.push_back(
        fmt::format("{} dropped out, and awaits repair: {}", loss.node, loss.cause));
  std::ranges::move(wrong_answers_not_retested(campaign), std::back_inserter(shortfalls));
  // The nodes' earlier passes would stand, like their failures.
  if (const std::string& file = assessment.inputs.unread_repairs; !file.empty()) {
    (outcome_of(assessment.verdicts()) == Outcome::pass ? shortfalls : assessment.warnings)
        .push_back(file + " was not read; give it to --repairs, or move it away");
  }
  if (!assessment.plan.empty()) shortfalls.emplace_back("the campaign has steps still to run");
  shortfalls.insert(shortfalls.end(), journal.unchecked.begin(), journal.unchecked.end());
  if (!untested.empty()) {
    shortfalls.push_back(fmt::format("{} not fully tested: {}", counted(untested.size(), "host"),
                                     campaign.hosts.list(untested, 8)));
  }
  shortfalls.insert(shortfalls.end(), damage.begin(), damage.end());
}

// Signs of another cluster that a single one can show too, so that they rule out nothing.
void warn_of_origins(const Campaign& campaign, std::vector<std::string>& warnings) {
  if (campaign.domains.size() > 1) {
    std::vector<std::string> groups;
    groups.reserve(campaign.domains.size());
    for (const auto& [domain, hosts] : campaign.domains)
      groups.push_back(campaign.hosts.list(hosts, 2) + " in " + domain);
    warnings.push_back("the hosts are of several domains (" + first_few(groups, 3) +
                       "); if any is another cluster's, give the domains in --hosts");
  }
  const auto nameless = [](const Run& run) { return run.cluster.empty(); };
  const auto found = std::ranges::find_if(campaign.runs, nameless);
  if (found != campaign.runs.end() && !std::ranges::all_of(campaign.runs, nameless))
    warnings.push_back(found->file +
                       " has no SLURM_CLUSTER_NAME, as other runs do; check where it ran");
}

// Of --hosts; the report counts them as required.
std::set<Id> hosts_under_no_clause(const Assessment& assessment) {
  if (assessment.findings.empty() || assessment.inputs.roster.names().empty()) return {};
  std::set<Id> hosts;
  for (Id host = 0; host < assessment.inputs.campaign.hosts.members; ++host) hosts.insert(host);
  for (const Finding& finding : assessment.findings) {
    if (!finding.named) return {};
    for (const Id host : *finding.named) hosts.erase(host);
  }
  return hosts;
}

// A hostlist may stop short. The partner in a pair needs no clause of its own.
std::set<Id> hosts_not_judged(const Assessment& assessment, const App& app) {
  std::set<Id> hosts;
  for (const Subject& subject : app.subjects) {
    if (subject.hosts.size() == 1 && subject.hosts[0] < assessment.inputs.campaign.hosts.members)
      hosts.insert(subject.hosts[0]);
  }
  std::erase_if(hosts, [&](Id host) { return !is_exempt(assessment, app.schema.name, {host}); });
  return hosts;
}

std::vector<std::string> warnings_about(const Assessment& assessment) {
  const auto& [contract, checksum, roster, history, unread_repairs, campaign, baseline, means] =
      assessment.inputs;
  std::vector<std::string> warnings = contract.warnings;
  if (std::string title = title_as_demand(contract, campaign.hosts.members); !title.empty())
    warnings.push_back(std::move(title));
  for (const Finding& finding : assessment.findings) {
    if (!finding.clause.doubt.empty()) add_once(warnings, finding.clause.doubt_warning());
    if (finding.verdict.ruling != Ruling::pass && glob_matches("#[!0-9]*", finding.clause.id))
      warnings.push_back(finding.clause.place +
                         " is a clause, for all its #; to drop it, delete it");
    warnings.insert(warnings.end(), finding.warnings.begin(), finding.warnings.end());
  }
  std::set<Id> strangers = campaign.hosts_that_ran();
  strangers.erase(strangers.begin(), strangers.lower_bound(campaign.hosts.members));
  if (!strangers.empty()) {
    warnings.push_back(fmt::format(
        "{}, and judged all the same: {}; they can fail a clause, and count toward none",
        roster.names().empty() ? "not told apart from hosts of several domains" : "not in --hosts",
        campaign.hosts.list(strangers, 4)));
  }
  if (!contract.clauses.empty() && campaign.runs.size() > 1 &&
      std::ranges::any_of(campaign.hosts.names, is_anonymous)) {
    warnings.emplace_back(
        "runs on localhost may be of any nodes, so each launch must meet the limits, and one "
        "node may count twice; give the nodes names");
  }
  const std::set<Id> unbound = hosts_under_no_clause(assessment);
  if (!unbound.empty())
    warnings.push_back("these hosts are held to no clause: " + campaign.hosts.list(unbound, 4));
  for (const auto& [name, app] : campaign.apps) {
    const std::set<Id> hosts = hosts_not_judged(assessment, app);
    if (std::ranges::includes(unbound, hosts)) continue;
    warnings.push_back(fmt::format("{} has results on {}, and none of its clauses is about them",
                                   name, campaign.hosts.list(hosts, 4)));
  }
  warnings.insert(warnings.end(), roster.doubts.begin(), roster.doubts.end());
  std::ranges::move(doubts_about_repairs(history, campaign), std::back_inserter(warnings));
  std::ranges::move(signs_of_losses(campaign), std::back_inserter(warnings));
  const auto passed = [](const Finding& finding) { return finding.verdict.ruling == Ruling::pass; };
  if (!contract.clauses.empty() && std::ranges::all_of(assessment.findings, passed)) {
    std::ranges::move(signs_in_last_launches(campaign), std::back_inserter(warnings));
    if (std::string sign = same_way_twice(campaign); !sign.empty())
      warnings.push_back(std::move(sign));
  }
  warn_of_origins(campaign, warnings);
  warnings.insert(warnings.end(), assessment.blame.warnings.begin(),
                  assessment.blame.warnings.end());
  for (const Step& step : history.journal().steps) {
    if (!std::filesystem::exists(step.folder))
      warnings.push_back(step.folder + " is in the journal, and has been moved away; find out why");
  }
  if (const std::vector<std::string> upsets = history.upsets(); !upsets.empty())
    warnings.push_back(first_few(upsets, 4) + "; find out why before you sign");
  if (!campaign.dropouts.empty())
    warnings.push_back(first_few(campaign.dropouts, 4) + "; find out why before you sign");
  if (!baseline) return warnings;
  std::vector<std::string> damage = baseline->damage;
  for (const Run& run : baseline->runs) damage.push_back(run.damage);
  std::erase(damage, "");
  if (!damage.empty()) warnings.push_back("in the baseline, " + damage[0]);
  std::size_t shared = 0;
  for (Id run = 0; run < baseline->run_ids.size(); ++run) {
    if (campaign.run_ids.find(baseline->run_ids[run])) ++shared;
  }
  if (shared > 0) {
    warnings.push_back(counted(shared, "run") + " of the baseline also counted in this campaign");
  }
  return warnings;
}

std::set<Id> members_among(const std::vector<std::string>& names, const Hosts& hosts,
                           const std::string& flag) {
  std::set<Id> members;
  for (const std::string& name : names) {
    const Id host = hosts.find(name).value_or(hosts.members);
    if (host >= hosts.members)
      throw SharedError(flag + ": " + in_quotes(name) + " is not a host of this campaign");
    members.insert(host);
  }
  return members;
}

// No other node could be owed what the repair of a stranger would set aside.
void check_nodes(const Repair& repair, const Hosts& hosts) {
  for (const std::string& node : repair.nodes) {
    if (hosts.find(node).value_or(0) < hosts.members) continue;
    throw SharedError(
        "--repairs: " + in_quotes(node) +
        " is not in --hosts; if another node has taken its place, start a new campaign");
  }
  members_among(repair.nodes, hosts, "--repairs, where only nodes come before a time");
}

// A miniapp may have printed it beside its result file.
bool is_csv_of_known_run(const std::string& file, const Campaign& campaign) {
  std::array<char, 4096> start{};
  std::ifstream(file).read(start.data(), start.size() - 1);
  const std::vector<std::string> lines = split(start.data(), '\n');
  return lines.size() > 1 && campaign.run_ids.find(split(lines[1], ',').front());
}

Means means_of(const Options& options, const Inputs& inputs) {
  const Hosts& hosts = inputs.campaign.hosts;
  if (hosts.members == 0) throw SharedError("--plan: there are no results yet, so give --hosts");
  Means means{.launches = options.plan_launches, .ranks_per_node = options.plan_ranks_per_node};
  for (Id host = 0; host < hosts.members; ++host) means.available.insert(host);
  if (!options.plan_on.empty())
    means.available = members_among(read_roster(options.plan_on, "--on").names(), hosts, "--on");
  for (const Loss& loss : inputs.history.open_losses()) {
    const Id host = hosts.find(loss.node).value_or(hosts.members);
    means.available.erase(host);
    means.lost.insert(host);
  }
  return means;
}

}  // namespace

Inputs read_inputs(const Options& options) {
  Inputs inputs;
  if (!options.limits.empty()) {
    const std::string bytes = read_file(options.limits, most_contract_bytes);
    inputs.contract = parse_contract(bytes, options.limits);
    inputs.contract_checksum = sha256(bytes);
  }
  if (!options.hosts.empty()) inputs.roster = read_roster(options.hosts);
  auto [files, passed_over] = find_result_files(options.results, options.plan);
  inputs.unread_repairs = find_unread_repairs(options.results, files, options.repairs);
  Journal journal;
  for (const std::string& file : files) {
    if (is_journal(file)) read_journal(file, journal);
  }
  std::erase_if(files, is_journal);
  inputs.history = History(std::move(journal),
                           options.repairs.empty() ? RepairFile() : read_repairs(options.repairs),
                           inputs.roster);
  inputs.campaign = load_campaign(files, inputs.roster, inputs.history);
  for (const std::string& file : passed_over) {
    if (is_csv_of_known_run(file, inputs.campaign)) continue;
    inputs.campaign.dropouts.push_back(file + " was not read, as it is no folder or .jsonl file");
  }
  malloc_trim(0);  // What other threads have freed would not be used again.
  for (const Repair& repair : inputs.history.repairs()) check_nodes(repair, inputs.campaign.hosts);
  if (!options.baseline.empty()) {
    files = find_result_files(options.baseline).files;
    std::erase_if(files, is_journal);
    inputs.baseline = load_campaign(files, inputs.roster);
  }
  if (options.plan) inputs.means = means_of(options, inputs);
  return inputs;
}

std::vector<Verdict> Assessment::verdicts() const {
  std::vector<Verdict> all;
  all.reserve(findings.size());
  for (const Finding& finding : findings) all.push_back(finding.verdict);
  return all;
}

Outcome Assessment::outcome() const {
  if (!inputs.campaign.wrong_answers.empty()) return Outcome::wrong;
  return shortfalls.empty() ? outcome_of(verdicts()) : Outcome::incomplete;
}

std::map<std::string, Id> Assessment::nodes_to_pull() const {
  std::map<std::string, Id> nodes;
  for (const auto& [host, charges] : blame.nodes)
    nodes.emplace(inputs.campaign.hosts.names[host], host);
  return nodes;
}

Assessment assess(const Inputs& inputs) {
  const Campaign& campaign = inputs.campaign;
  Assessment assessment{inputs};
  auto overviews = std::async([&] {
    decltype(assessment.overviews) all;
    for (const auto& [name, app] : campaign.apps) all[name] = overviews_of(campaign, app);
    return all;
  });
  Inquest inquest(campaign);
  std::optional<Planner> planner;
  if (inputs.means) planner.emplace(campaign, *inputs.means);
  assessment.findings =
      judge(inputs.contract, campaign, inquest, inputs.history, planner ? &*planner : nullptr);
  assessment.blame = inquest.close();
  for (const Loss& loss : inputs.history.open_losses()) {
    if (const std::optional<Id> host = campaign.hosts.find(loss.node))
      assessment.blame.nodes[*host].emplace("dropped out", loss.cause);
  }
  if (planner) assessment.plan = planner->steps(assessment.blame);
  assessment.overviews = overviews.get();
  if (inputs.baseline) assessment.comparison = compare_campaigns(*inputs.baseline, campaign);
  assessment.warnings = warnings_about(assessment);
  list_shortfalls(assessment);
  return assessment;
}

}  // namespace shakedown::signoff
