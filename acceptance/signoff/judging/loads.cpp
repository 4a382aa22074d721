#include "acceptance/signoff/judging/loads.hpp"

#include <fmt/format.h>

namespace shakedown::signoff {
namespace {

// What is owed the load: a host's file system, under pairing=all its way to one peer, or else the
// host.
using Place = std::tuple<Id, Id, std::string>;

Place place_of(const Exhibit& e, Id host, bool by_peer) {
  const Id peer = e.hosts->front() == host ? e.hosts->back() : e.hosts->front();
  return {host, by_peer ? peer : host, run_of(e).mount};
}

// The load of an older file or an uneven MPI run is not known. A device is owed by itself, so its
// neighbours matter only to the fabric.
bool has_no_load(const Exhibit& e, bool loads_fabric) {
  const Run& run = run_of(e);
  return !run.states_load || (!loads_fabric && e.subject->has("device_id")) ||
         (run.tasks == 0 && run.ranks_per_node == 0);
}

}  // namespace

Loads::Loads(const Hosts& hosts, const std::vector<BoundClause>& clauses) : hosts_(hosts) {
  for (const BoundClause& bound : clauses) {
    if (bound.clause.ranks_per_node == 0 || std::ranges::none_of(bound.filters, &Term::names_hosts))
      continue;
    for (const Case& c : bound.cases) special_.emplace(c.str(), bound.clause.ranks_per_node);
  }
}

Underload Loads::operator()(const Clause& clause, const std::set<Id>* named, const Case& wanted,
                            const Exhibits& evidence) const {
  // Far pairs must all have the load in one run. A percentage compares a file system's clients only
  // with those of runs of the same size.
  const bool at_once =
      rule_holds("pairing=far", wanted) && std::ranges::none_of(clause.terms, sets_size);
  const bool by_size = clause.relative() && scope_of(clause.metric) == Scope::node;
  const bool by_peer = rule_holds("pairing=all rounds!=*", wanted);
  const std::string axes = wanted.str();
  Underload owed;
  for (const Exhibit& e : evidence) {
    const std::uint64_t load = e.run->ranks_per_node;
    if (load > owed.ranks_per_node && !has_no_load(e, at_once) && !special_.contains({axes, load}))
      owed.ranks_per_node = load;
  }
  const auto counts = [&](const Exhibit& e) {
    return e.run->ranks_per_node == owed.ranks_per_node || owed.ranks_per_node == 0 ||
           has_no_load(e, at_once);
  };
  if (!by_size && std::ranges::all_of(evidence, counts)) return owed;

  std::set<Place> lacking;
  std::map<std::size_t, std::set<Place>> loaded;  // by the run or its size, where that matters
  for (const Exhibit& e : evidence) {
    for (const Id host : *e.hosts) {
      if (named != nullptr && !named->contains(host)) continue;
      const Place& place = *lacking.insert(place_of(e, host, by_peer)).first;
      if (counts(e))
        loaded[at_once ? e.run->launch : by_size ? e.run->hosts.size() : 0].insert(place);
    }
  }
  if (loaded.empty()) return {};
  const auto& [size, most] =
      *std::ranges::max_element(loaded, {}, [](const auto& entry) { return entry.second.size(); });
  for (const Place& place : lacking) {
    if (!most.contains(place)) owed.hosts.insert(std::get<0>(place));
  }
  if (owed.hosts.empty()) return owed;
  std::vector<std::string> load;
  if (owed.ranks_per_node > 0)
    load.push_back(counted(owed.ranks_per_node, "rank") + " on each node");
  if (by_size) load.push_back(counted(size, "node") + " at once");
  if (at_once) load.emplace_back("all in one run");
  owed.reason = fmt::format(
      "{} never ran as others did, with {}; launch them all alike, on every disk or with every "
      "peer, or give each kind of node a clause with host=",
      hosts_.list(owed.hosts, 4), join(load, " and "));
  return owed;
}

}  // namespace shakedown::signoff
