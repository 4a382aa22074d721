#include "acceptance/signoff/judging/loads.hpp"

#include <fmt/format.h>

namespace shakedown::signoff {
namespace {

// A device is owed by itself, and the load of an older file or an uneven MPI run is not known.
bool has_no_load(const Exhibit& e) {
  const Run& run = run_of(e);
  return !run.states_load || e.subject->has("device_id") ||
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
  Underload owed;
  const std::string axes = wanted.str();
  for (const Exhibit& e : evidence) {
    const std::uint64_t load = e.run->ranks_per_node;
    if (load > owed.ranks_per_node && !has_no_load(e) && !special_.contains({axes, load}))
      owed.ranks_per_node = load;
  }
  // A percentage compares a file system's clients only with those of runs of the same size.
  const bool by_size = clause.relative() && scope_of(clause.metric) == Scope::node;
  if (owed.ranks_per_node < 2 && !by_size) return {};
  std::map<std::size_t, std::set<Id>> loaded;  // by the size of their runs
  for (const Exhibit& e : evidence) {
    const bool counts =
        has_no_load(e) || e.run->ranks_per_node == owed.ranks_per_node || owed.ranks_per_node == 0;
    for (const Id host : *e.hosts) {
      if (named != nullptr && !named->contains(host)) continue;
      owed.hosts.insert(host);
      if (counts) loaded[by_size ? e.run->hosts.size() : 0].insert(host);
    }
  }
  if (loaded.empty()) return {};
  const auto& [size, most] =
      *std::ranges::max_element(loaded, {}, [](const auto& entry) { return entry.second.size(); });
  for (const Id host : most) owed.hosts.erase(host);
  if (owed.hosts.empty()) return owed;
  std::vector<std::string> load;
  if (owed.ranks_per_node > 0)
    load.push_back(counted(owed.ranks_per_node, "rank") + " on each node");
  if (by_size) load.push_back(counted(size, "node") + " at once");
  owed.reason = fmt::format(
      "{} never ran as others did, with {}; launch them all alike, or give each kind of node a "
      "clause with host=",
      hosts_.list(owed.hosts, 4), join(load, " and "));
  return owed;
}

}  // namespace shakedown::signoff
