#include "acceptance/signoff/judging/blame.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace shakedown::signoff {
namespace {

using Pair = std::pair<Id, Id>;

struct Partners {
  std::size_t all = 0;
  std::vector<Id> failing = {};

  bool always_fails() const { return failing.size() == all; }
  bool mostly_fails() const { return 2 * failing.size() > all; }
};

void blame_pairs(const std::map<Pair, bool>& failed, const std::string& charge, Blame& blame) {
  std::map<Id, Partners> hosts;
  for (const auto& [pair, fails] : failed) {
    for (const auto& [host, partner] : {pair, Pair{pair.second, pair.first}}) {
      ++hosts[host].all;
      if (fails) hosts[host].failing.push_back(partner);
    }
    if (fails) blame.links.try_emplace(pair, charge);
  }
  for (const auto& [host, partners] : hosts) {
    std::size_t witnesses = 0;
    for (const Id partner : partners.failing) {
      const Partners& theirs = hosts.at(partner);
      if (partners.always_fails() ? !theirs.always_fails() : !theirs.mostly_fails()) ++witnesses;
    }
    if (witnesses < 2 || !partners.mostly_fails()) continue;
    blame.nodes[host].try_emplace(
        charge, fmt::format("with {} of its {} partners", partners.failing.size(), partners.all));
  }
}

void blame_wrong_answers(const Campaign& campaign, const App& app, Blame& blame) {
  for (const Series& series : app.series) {
    std::vector<Trial> trials;
    std::vector<Id> reasons;
    for (const Reading& reading : series.readings) {
      if (reading.status == Status::skipped) continue;
      trials.push_back({&app.subjects[reading.subject].hosts, reading.status == Status::wrong});
      reasons.push_back(reading.remark);
    }
    assign_blame(
        trials, "wrong answer in " + app.schema.name,
        [&](std::size_t trial) { return campaign.remarks[reasons[trial]].reason; }, blame);
  }
}

}  // namespace

void assign_blame(const std::vector<Trial>& trials, const std::string& charge,
                  const std::function<std::string(std::size_t)>& evidence, Blame& blame) {
  if (std::none_of(trials.begin(), trials.end(), [](Trial trial) { return trial.failed; })) return;
  std::map<Pair, bool> pairs;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    const std::vector<Id>& hosts = *trials[i].hosts;
    if (hosts.size() == 2) {
      pairs[std::minmax(hosts[0], hosts[1])] |= trials[i].failed;
    } else if (hosts.size() == 1 && trials[i].failed && !blame.nodes[hosts[0]].contains(charge)) {
      blame.nodes[hosts[0]].emplace(charge, evidence(i));
    }
  }
  blame_pairs(pairs, charge, blame);
}

void complete_blame(const Campaign& campaign, Blame& blame) {
  for (const auto& [name, app] : campaign.apps) blame_wrong_answers(campaign, app, blame);
  for (const Suspect& suspect : campaign.suspects) {
    std::vector<Id> hosts;
    for (const std::string& name : suspect.hosts) {
      if (const std::optional<Id> host = campaign.hosts.find(name)) hosts.push_back(*host);
    }
    if (suspect.kind == "link" && hosts.size() == 2) {
      blame.links[std::minmax(hosts[0], hosts[1])] = "suspect: " + suspect.evidence;
    } else {
      for (const Id host : hosts) blame.nodes[host].try_emplace("suspect", suspect.evidence);
    }
  }
  std::erase_if(blame.links, [&](const auto& link) {
    return blame.nodes.contains(link.first.first) || blame.nodes.contains(link.first.second);
  });
}

}  // namespace shakedown::signoff
