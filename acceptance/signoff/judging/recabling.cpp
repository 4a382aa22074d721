#include "acceptance/signoff/judging/recabling.hpp"

#include <fmt/format.h>

#include "acceptance/signoff/campaign/fabric.hpp"
#include "acceptance/signoff/judging/former_misses.hpp"

namespace shakedown::signoff {
namespace {

using Leaves = std::map<Id, std::string>;  // by host

Leaves leaves_of(const Exhibit& e) {
  Leaves leaves;
  if (e.subject->has("switch")) leaves[e.hosts->front()] = e.subject->text("switch");
  if (e.subject->has("peer_switch")) leaves[e.hosts->back()] = e.subject->text("peer_switch");
  return leaves;
}

// A leaf that no host is on any more was only renamed, if its hosts are still by themselves.
std::optional<Id> first_to_move(const Fabric& fabric, const Leaves& then) {
  std::map<std::string, Id> new_leaves;
  std::map<Id, std::string> old_leaves;
  for (const auto& [host, leaf] : then) {
    if (fabric.switches[fabric.leaves.at(host)] == leaf) old_leaves[fabric.leaves.at(host)] = leaf;
  }
  for (const auto& [host, leaf] : then) {
    const Id now = fabric.leaves.at(host);
    const std::optional<Id> known = fabric.switches.find(leaf);
    if ((known && known != now && fabric.addresses.contains(*known)) ||
        new_leaves.try_emplace(leaf, now).first->second != now ||
        old_leaves.try_emplace(now, leaf).first->second != leaf)
      return host;
  }
  return std::nullopt;
}

}  // namespace

std::string unlisted_move(const Campaign& campaign, const History& history,
                          const Exhibits& evidence, const Exhibits& set_aside) {
  const Fabric& fabric = campaign.fabric;
  if (fabric.leaves.empty()) return {};
  std::map<const Run*, Leaves> by_run;
  for (const Exhibits* exhibits : {&evidence, &set_aside}) {
    for (const Exhibit& e : *exhibits) {
      if (e.hosts->size() == 2) by_run[&run_of(e)].merge(leaves_of(e));
    }
  }
  for (auto& [run, then] : by_run) {
    std::erase_if(then, [&, began = run->began](const auto& entry) {
      return !fabric.leaves.contains(entry.first) ||
             history.was_repaired(campaign.hosts.names[entry.first], began);
    });
    const std::optional<Id> host = first_to_move(fabric, then);
    if (!host) continue;
    return printable(fmt::format(
        "{} was measured on {}, and is now on {}; check the topology, list it as repaired, and run "
        "again",
        campaign.hosts.names[*host], then.at(*host), fabric.switches[fabric.leaves.at(*host)]));
  }
  return {};
}

std::string relieved_uplink(const Campaign& campaign, const Clause& clause,
                            const Exhibits& evidence, const Exhibits& set_aside) {
  const Fabric& fabric = campaign.fabric;
  std::optional<Misses> misses;
  for (const Exhibit& e : set_aside) {
    if (!leaves_its_leaf(*e.subject)) continue;
    for (const auto& [host, leaf] : leaves_of(e)) {
      const auto now = fabric.leaves.find(host);
      if (now == fabric.leaves.end() || fabric.switches[now->second] == leaf) continue;
      if (!misses) misses = former_misses(clause, evidence, set_aside);
      if (!misses->contains(vote_of(e))) continue;
      return printable(fmt::format(
          "in {0}, {1} missed the limit over the uplink of {2}, and is now on {3}; check with "
          "pairing=far that the uplink was mended, and not only relieved",
          clause.id, campaign.hosts.names[host], leaf, fabric.switches[now->second]));
    }
  }
  return {};
}

void drop_recabled(const Clause& clause, const Case& wanted, const Exhibits& evidence,
                   Exhibits& set_aside) {
  const auto has_both = [](const Term& term) {
    const std::vector<std::string> ways = split(lower(term.value), ',');
    return term.key == "direction" && contains(ways, "forward") && contains(ways, "reverse");
  };
  const bool does_both = owes_every_pair(wanted) || std::ranges::any_of(clause.terms, has_both);
  const auto role_of = [&](const Exhibit& e, Id host) {
    return std::tuple(host, e.run->ranks_per_node, leaves_its_leaf(*e.subject),
                      !does_both && has_direction(e) && host == e.hosts->front());
  };
  std::map<Id, std::set<std::string>> now;
  using Runs = std::set<const Witness*>;
  std::map<std::tuple<Id, std::uint64_t, bool, bool>, Runs> parts;
  std::map<Id, Runs> pairs;
  for (const Exhibit& e : evidence) {
    for (const auto& [host, leaf] : leaves_of(e)) {
      now[host].insert(leaf);
      parts[role_of(e, host)].insert(e.run);
      pairs[e.identity].insert(e.run);
    }
  }
  std::map<const Witness*, Runs> successors;  // of each run that had a host elsewhere
  for (const Exhibit& e : set_aside) {
    for (const auto& [host, leaf] : leaves_of(e)) {
      if (now.contains(host) && !now[host].contains(leaf)) successors[e.run];
    }
  }
  if (successors.empty()) return;
  Runs all;
  for (const Exhibit& e : evidence) all.insert(e.run);
  for (auto& [run, candidates] : successors) candidates = all;
  const auto has_parts = [&](const Witness* run, const Exhibit& e) {
    return std::ranges::all_of(*e.hosts,
                               [&](Id host) { return parts[role_of(e, host)].contains(run); });
  };
  for (const Exhibit& e : set_aside) {
    if (!successors.contains(e.run)) continue;
    std::erase_if(successors[e.run], [&](const Witness* run) {
      return !has_parts(run, e) && !pairs[e.identity].contains(run);
    });
  }
  std::erase_if(set_aside, [&](const Exhibit& e) {
    const auto serves = [&](const Witness* run) { return has_parts(run, e); };
    return successors.contains(e.run) && std::ranges::any_of(successors[e.run], serves);
  });
}

}  // namespace shakedown::signoff
