#include "acceptance/signoff/assessment.hpp"

#include <fmt/core.h>

#include "acceptance/signoff/campaign/loader.hpp"
#include "acceptance/signoff/campaign/record_stream.hpp"
#include "acceptance/signoff/judging/coverage.hpp"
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

std::vector<std::string> warnings_about(const Assessment& assessment) {
  const auto& [contract, checksum, roster, campaign, baseline] = assessment.inputs;
  std::vector<std::string> warnings = contract.warnings;
  for (const Finding& finding : assessment.findings) {
    if (finding.app == nullptr) continue;
    warnings.push_back(direction_warning(finding.clause, finding.app->schema));
    if (finding.clause.subjects > 1) continue;
    const std::string devices = missing_devices(campaign, *finding.app, finding.figures);
    if (devices.empty()) continue;
    warnings.push_back(
        fmt::format("{} has {}; set its subjects to require them all", finding.clause.id, devices));
  }
  std::erase(warnings, "");
  std::set<Id> strangers = campaign.hosts_that_ran();
  strangers.erase(strangers.begin(), strangers.lower_bound(static_cast<Id>(roster.names().size())));
  if (!roster.names().empty() && !strangers.empty()) {
    warnings.push_back("not in --hosts, and judged all the same: " +
                       list_hosts(campaign, strangers, 4));
  }
  if (!baseline) return warnings;
  if (!baseline->damage.empty()) warnings.push_back("in the baseline, " + baseline->damage[0]);
  std::size_t shared = 0;
  for (Id run = 0; run < baseline->run_ids.size(); ++run) {
    if (campaign.run_ids.find(baseline->run_ids[run])) ++shared;
  }
  if (shared > 0) {
    warnings.push_back(counted(shared, "run") + " of the baseline also counted in this campaign");
  }
  return warnings;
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
  inputs.campaign = load_campaign(find_result_files(options.results), inputs.roster);
  if (!options.baseline.empty()) {
    inputs.baseline = load_campaign(find_result_files(options.baseline), inputs.roster);
  }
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
  for (const auto& [host, charges] : blame.nodes) nodes.emplace(inputs.campaign.hosts[host], host);
  return nodes;
}

Assessment assess(const Inputs& inputs) {
  const Campaign& campaign = inputs.campaign;
  Assessment assessment{inputs};
  assessment.findings = judge(inputs.contract, campaign, inputs.roster, assessment.blame);
  complete_blame(campaign, assessment.blame);
  for (const auto& [name, app] : campaign.apps) {
    assessment.overviews[name] = overviews_of(campaign, app);
  }
  if (inputs.baseline) assessment.comparison = compare_campaigns(*inputs.baseline, campaign);

  std::set<Id>& untested = assessment.untested = hosts_without_results(campaign, inputs.roster);
  for (const Finding& finding : assessment.findings) {
    untested.insert(finding.untested.begin(), finding.untested.end());
  }
  std::vector<std::string>& shortfalls = assessment.shortfalls;
  if (!campaign.counts.contains(Status::verified)) shortfalls.emplace_back("nothing was measured");
  if (!untested.empty()) {
    shortfalls.push_back(fmt::format("{} not fully tested: {}", counted(untested.size(), "host"),
                                     list_hosts(campaign, untested, 8)));
  }
  shortfalls.insert(shortfalls.end(), campaign.damage.begin(), campaign.damage.end());
  assessment.warnings = warnings_about(assessment);
  return assessment;
}

}  // namespace shakedown::signoff
