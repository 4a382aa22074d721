#include "acceptance/signoff/judging/whole_runs.hpp"

#include <fmt/format.h>

#include "acceptance/signoff/campaign/fabric.hpp"

namespace shakedown::signoff {
namespace {

// The same hosts in another order make other pairs, which may leave the uplinks out of an
// aggregate.
std::string rearranged(const Clause& clause, const Exhibits& evidence, const Exhibits& set_aside) {
  if (!clause.is_aggregate() || set_aside.empty()) return {};
  const auto most_crossings = [](const Exhibits& exhibits) {
    std::map<const Witness*, std::size_t> by_run;
    for (const Exhibit& e : exhibits) {
      if (!e.subject->has("switch") || !e.subject->has("peer_switch")) continue;
      by_run[e.run] += leaves_its_leaf(*e.subject) ? 1 : 0;
    }
    std::map<std::vector<Id>, std::size_t> by_hosts;
    for (const auto& [run, pairs] : by_run)
      by_hosts[run->hosts] = std::max(by_hosts[run->hosts], pairs);
    return by_hosts;
  };
  const auto now = most_crossings(evidence);
  for (const auto& [hosts, pairs] : most_crossings(set_aside)) {
    if (!now.contains(hosts) || now.at(hosts) >= pairs) continue;
    return fmt::format(
        "{} went between leaves before a repair, and {} since; launch the hosts in the same order, "
        "or if they were recabled, move the earlier runs away",
        counted(pairs, "pair"), now.at(hosts));
  }
  return {};
}

// More nodes make a larger sum, which may hide the ones that missed the limit.
std::string outgrown(const Clause& clause, const Exhibits& evidence, const Exhibits& set_aside) {
  if (clause.unit.base == "%" || std::ranges::none_of(clause.terms, sets_size)) return {};
  std::set<std::pair<Id, std::size_t>> sizes;  // of each host's runs
  for (const Exhibit& e : evidence) {
    if (set_aside.empty() || e.subject->has("host")) continue;
    for (const Id host : *e.hosts) sizes.emplace(host, e.hosts->size());
  }
  for (const Exhibit& e : set_aside) {
    const auto has_run = [&](Id host) { return sizes.contains({host, e.hosts->size()}); };
    if (sizes.empty() || e.subject->has("host") || !e.figure || clause.met_by(*e.figure) ||
        std::ranges::all_of(*e.hosts, has_run))
      continue;
    return fmt::format("{} missed the limit on {} before a repair; run on those again",
                       run_of(e).file, counted(e.hosts->size(), "host"));
  }
  return {};
}

std::string pieced_together(const Clause& clause, const Case& wanted, const Exhibits& evidence) {
  const bool far = needs_one_run(clause, wanted);
  if (!far && !samples_all_hosts(clause, wanted)) return {};
  std::set<Id> hosts;
  std::set<const Run*> runs;
  for (const Exhibit& e : evidence) {
    hosts.insert(e.hosts->begin(), e.hosts->end());
    if (far || run_of(e).states_load) runs.insert(&run_of(e));
  }
  const auto has_all = [&](const Run* run) {
    return !(far && run->outdated) && std::ranges::includes(run->hosts, hosts);
  };
  if (runs.empty() || std::ranges::any_of(runs, has_all)) return {};
  if (!far) return "no run drew its rounds from all the hosts; run on them at once";
  return "no run of pairing=far had all the hosts as they now are; run on them at once, or give a "
         "size with nodes=";
}

// The ruling does not count an aggregate that has pairs which the clause leaves out.
std::string part_of_aggregate(const Clause& clause, const Exhibits& evidence) {
  const auto picks_pairs = [](const Term& term) {
    return contains(std::array{"rail", "hops", "peer", "peer_switch", "device_id"}, term.key);
  };
  if (!clause.is_aggregate() || !evidence.empty()) return {};
  if (clause.stat.starts_with('p'))
    return "but a launch has only one aggregate, so limit its mean, or a pair's " + clause.stat;
  if (std::ranges::none_of(clause.terms, picks_pairs))
    return "an aggregate takes two pairs or more";
  return "an aggregate is of all the pairs that ran at once, so for some of them limit bandwidth";
}

}  // namespace

bool needs_one_run(const Clause& clause, const Case& wanted) {
  return rule_holds("pairing=far", wanted) && std::ranges::none_of(clause.terms, sets_size);
}

bool samples_all_hosts(const Clause& clause, const Case& wanted) {
  const auto narrows = [](const Term& term) { return sets_size(term) || term.key == "hops"; };
  return rule_holds("pairing=all", wanted) && wanted.has("rounds") &&
         std::ranges::none_of(clause.terms, narrows);
}

void drop_lone_pairs(const Clause& clause, Exhibits& exhibits) {
  if (!clause.is_aggregate()) return;
  std::set<Id> summed;
  for (const Exhibit& e : exhibits) {
    if (e.figure && !e.set_aside) summed.insert(e.hosts->begin(), e.hosts->end());
  }
  std::erase_if(exhibits, [&](const Exhibit& e) {
    return e.status == Status::verified && e.samples == 0 &&
           e.run->hosts.size() * e.run->ranks_per_node == 2 &&
           std::ranges::includes(summed, e.run->hosts);
  });
}

std::string debt_of_whole_runs(const Clause& clause, const Case& wanted, const Exhibits& evidence,
                               const Exhibits& set_aside) {
  return first_of({rearranged(clause, evidence, set_aside), outgrown(clause, evidence, set_aside),
                   pieced_together(clause, wanted, evidence), part_of_aggregate(clause, evidence)});
}

}  // namespace shakedown::signoff
