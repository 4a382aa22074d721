#include "acceptance/signoff/judging/outages.hpp"

#include <ranges>

#include "acceptance/signoff/judging/survey.hpp"

namespace shakedown::signoff {
namespace {

bool used_network(const Exhibit& e) {
  const std::string& filesystem = run_of(e).filesystem;
  return filesystem.empty() ? e.hosts->size() > 1 : !is_local(filesystem);
}

// What must be measured again: a pair where the case owes each, or else a host with itself.
using Place = std::pair<Id, Id>;

// What one run asked of its hosts.
struct Effort {
  const Exhibit* result;  // a stale one, if it has any
  std::set<Id> hosts = {};
  std::set<Place> places = {};
  bool is_stale = false;

  bool is_as_heavy_as(const Effort& other) const {
    return hosts.size() >= other.hosts.size() &&
           result->run->ranks_per_node >= other.result->run->ranks_per_node;
  }
};

}  // namespace

Outages::Outages(const Hosts& hosts, const Journal& journal) : hosts_(hosts) {
  const auto by_host = [&](const std::map<std::string, double>& by_node) {
    Ends ends;
    for (const auto& [node, seconds] : by_node) {
      if (const std::optional<Id> host = hosts.find(node)) ends[*host] = seconds;
    }
    return ends;
  };
  restarts_ = by_host(journal.restarts);
  reconnections_ = by_host(journal.reconnections);
}

std::string Outages::down_since(const Exhibit& e) const {
  for (const Id host : *e.hosts) {
    const auto ends_later = [&](const Ends& ends) {
      return ends.contains(host) && run_of(e).began < ends.at(host);
    };
    if (ends_later(restarts_)) return hosts_.names[host];
    if (ends_later(reconnections_) && used_network(e)) return "the network";
  }
  return {};
}

Exhibits Outages::runs_to_repeat(const Exhibits& evidence) const {
  if (evidence.empty() || (restarts_.empty() && reconnections_.empty())) return {};
  const bool by_pair = owes_every_pair(*evidence.front().parameters);
  std::map<const Witness*, Effort> by_run;
  for (const Exhibit& e : evidence) {
    Effort& effort = by_run.try_emplace(e.run, Effort{&e}).first->second;
    effort.hosts.insert(e.hosts->begin(), e.hosts->end());
    for (const Id host : *e.hosts)
      effort.places.emplace(host, by_pair ? std::ranges::max(*e.hosts) : host);
    if (effort.is_stale || down_since(e).empty()) continue;
    effort.is_stale = true;
    effort.result = &e;
  }
  // The repeat of a large run serves for the smaller ones too.
  auto runs = each_of(by_run, [](const auto& entry) { return &entry.second; });
  std::ranges::stable_sort(runs, std::greater(), [](const Effort* run) {
    return std::tuple(!run->is_stale, run->hosts.size(), run->result->run->ranks_per_node);
  });
  std::map<std::pair<Place, std::string>, std::vector<const Effort*>> since;  // with the mount
  Exhibits owed;
  for (const Effort* run : runs) {
    const std::string& mount = run_of(*run->result).mount;
    const auto is_confirmed = [&](const Place& place) {
      return std::ranges::any_of(since[{place, mount}],
                                 [&](const Effort* later) { return later->is_as_heavy_as(*run); });
    };
    if (std::ranges::all_of(run->places, is_confirmed)) continue;
    if (run->is_stale) owed.push_back(*run->result);
    for (const Place& place : run->places) since[{place, mount}].push_back(run);
  }
  return owed;
}

Retests Outages::outvoted_since(const Clause& clause, const Exhibits& evidence) const {
  const auto era_of = [&](const Exhibit& e) {
    return std::pair(run_of(e).outdated, down_since(e).empty());
  };
  const auto is_of_first = [&](const Exhibit& e) { return era_of(e) == era_of(evidence.front()); };
  if (clause.across == Across::worst || std::ranges::all_of(evidence, is_of_first)) return {};
  const Misses misses = misses_in(clause, evidence);
  if (misses.empty()) return {};
  Retests retests;
  for (const auto& [trail, launches] : launches_of(evidence)) {
    Tally since;  // In the end, it has all.
    bool is_outvoted = false;
    const Exhibit* later = nullptr;
    for (const auto& [launch, e] : std::views::reverse(launches)) {
      if (later != nullptr && era_of(*later) != era_of(*e) && since.missed >= since.passed())
        is_outvoted = true;
      since.add(misses.contains(vote_of(*e)));
      later = e;
    }
    if (since.mostly_missed() && clause.across == Across::median) continue;  // It fails.
    if (is_outvoted && !trail.client) retests[trail] = since.mostly_missed() ? 0 : 1;
  }
  return retests;
}

}  // namespace shakedown::signoff
