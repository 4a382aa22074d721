#include "acceptance/signoff/judging/loads.hpp"

#include <fmt/format.h>

#include "acceptance/signoff/judging/cards.hpp"
#include "acceptance/signoff/judging/stretches.hpp"
#include "acceptance/signoff/judging/threads.hpp"
#include "acceptance/signoff/judging/whole_runs.hpp"

namespace shakedown::signoff {
namespace {

// What is owed the load: a host's file system, under pairing=all its way to one peer, or else the
// host.
using Place = std::tuple<Id, Id, std::string>;

Place place_of(const Exhibit& e, Id host, bool by_peer) {
  const Id peer = e.hosts->front() == host ? e.hosts->back() : e.hosts->front();
  return {host, by_peer ? peer : host, run_of(e).mount};
}

// Cards behind one PCIe switch share its link to the host.
bool is_transfer(const Case& c) { return rule_holds("kernel=upload,download", c); }

// The load of an older file or an uneven MPI run is not known. A device is owed by itself, so its
// neighbours matter only where they share a link.
bool has_no_load(const Exhibit& e, bool shares_link) {
  const Run& run = run_of(e);
  return !run.states_load || (!shares_link && e.subject->has("device_id")) ||
         (run.tasks == 0 && run.ranks_per_node == 0);
}

bool shares_servers(const Exhibit& e, const Clause& clause) {
  return scope_of(clause.metric) == Scope::node && !is_local(run_of(e).filesystem);
}

// How a subject was driven, beyond its case. A part that does not matter, or that the file does not
// state, is empty.
struct Load {
  std::uint64_t ranks = 0;    // or tasks, that share a node's CPUs or links
  std::uint64_t nodes = 0;    // that share the servers of a file system
  std::uint64_t threads = 0;  // of a CPU
  std::string budget;         // the labels of the flags that size a sample
  auto operator<=>(const Load&) const = default;
};

Load load_of(const Exhibit& e, const Clause& clause, const Teams& teams) {
  const Run& run = run_of(e);
  Load load;
  if (e.parameters->has("ranks")) load.ranks = run.ranks_per_node;
  if (shares_servers(e, clause)) load.nodes = run.hosts.size();
  if (!run.states_load) return load;
  load.budget = budget_of(e);
  if (e.parameters->has("ranks")) return load;
  load.ranks = run.tasks;
  load.threads = teams.compared_as(e);
  return load;
}

// What the others had, as far as it tells `odd` from them.
std::string describe_load(const Exhibit& usual, const Exhibit& odd, const Clause& clause,
                          std::uint64_t ranks_per_node, bool at_once) {
  std::vector<std::string> parts;
  if (clause.relative() && run_of(usual).states_load) ranks_per_node = usual.run->ranks_per_node;
  if (ranks_per_node > 0) parts.push_back(counted(ranks_per_node, "rank") + " on each node");
  if (clause.relative() && shares_servers(usual, clause))
    parts.push_back(counted(usual.run->hosts.size(), "node") + " at once");
  if (clause.relative() && threads_of(usual) > 0)
    parts.push_back(counted(threads_of(usual), "thread"));
  if (const std::string budget = budget_of(usual); clause.relative() && budget != budget_of(odd))
    parts.push_back(budget.empty() ? "no " + budget_of(odd) : budget);
  if (at_once) parts.emplace_back("all in one run");
  return parts.empty() ? "" : ", with " + printable(join(parts, " and "));
}

// How many of a clause's hosts each run had.
std::map<const Witness*, std::size_t> sizes_of_runs(const Hosts& hosts, const std::set<Id>* named,
                                                    const Exhibits& evidence) {
  std::map<const Witness*, std::size_t> sizes;
  for (const Exhibit& e : evidence) {
    const auto [size, fresh] = sizes.try_emplace(e.run);
    if (!fresh) continue;
    size->second =
        std::ranges::count_if(e.run->hosts, [&](Id host) { return is_owed(hosts, named, host); });
  }
  return sizes;
}

// Pairs slow each other, so a slow one by itself may match the others' figures in a crowd.
void add_loners(const Hosts& hosts, const std::set<Id>* named, const Exhibits& evidence,
                Underload& owed) {
  const auto sizes = sizes_of_runs(hosts, named, evidence);
  std::unordered_map<Id, std::size_t> largest;  // of each host's runs
  std::size_t most = 0;
  for (const Exhibit& e : evidence) {
    if (e.hosts->size() != 2 || !e.subject->has("peer") || !run_of(e).states_load) continue;
    for (const Id host : *e.hosts) largest[host] = std::max(largest[host], sizes.at(e.run));
    most = std::max(most, sizes.at(e.run));
  }
  for (const auto& [host, size] : largest) {
    if (is_owed(hosts, named, host) && 2 * size <= most) owed.hosts.insert(host);
  }
  if (owed.hosts.empty()) return;
  owed.reason = fmt::format(
      "{} ran only in small groups, and others in a run on {} hosts; run on them all at once",
      hosts.list(owed.hosts, 4), most);
}

// Ranks that stayed within their node, or received while the others sent, spared its link.
void add_spared_links(const Hosts& hosts, const std::set<Id>* named, const Exhibits& evidence,
                      Underload& owed) {
  if (owed.ranks_per_node < 2) return;
  const auto is_loaded_pair = [&](const Exhibit& e) {
    return e.hosts->size() == 2 && e.subject->has("peer") &&
           e.run->ranks_per_node == owed.ranks_per_node;
  };
  std::map<std::tuple<Id, const Witness*, bool>, std::uint64_t> ranks;  // by host, run and role
  std::set<Id> full;
  for (const Exhibit& e : evidence) {
    if (!is_loaded_pair(e) || contains(*e.labels, "idle-ranks")) continue;
    full.insert(e.hosts->begin(), e.hosts->end());
  }
  if (full.empty()) return;
  for (const Exhibit& e : evidence) {
    if (!is_loaded_pair(e)) continue;
    for (const Id host : *e.hosts) {
      if (full.contains(host) || !is_owed(hosts, named, host)) continue;
      owed.hosts.insert(host);
      const bool is_first = has_direction(e) && host == e.hosts->front();
      if (++ranks[{host, e.run, is_first}] == owed.ranks_per_node) full.insert(host);
    }
  }
  std::erase_if(owed.hosts, [&](Id host) { return full.contains(host); });
  if (owed.hosts.empty()) return;
  owed.reason = fmt::format(
      "{} never had all of {} on the network at once, as others did; run on an even number of "
      "nodes, each paired with one other",
      hosts.list(owed.hosts, 4), counted(owed.ranks_per_node, "rank"));
}

// A card that the large run left out, as when it was hidden, has not had that run's load or paths.
void add_spared_cards(const Hosts& hosts, const Clause& clause, const std::set<Id>* named,
                      const Case& wanted, const Exhibits& evidence, Underload& owed) {
  const bool far = needs_one_run(clause, wanted);
  const bool by_peer = owes_every_pair(wanted);
  if (!rule_holds("memory=device", wanted) || picks_card(clause) ||
      !(far || by_peer || samples_all_hosts(clause, wanted)))
    return;
  const auto sizes = sizes_of_runs(hosts, named, evidence);
  std::set<std::pair<HostPart, Id>> met;
  std::map<HostPart, std::size_t> company;  // of each card, and under no id of its host
  const auto add = [&](const HostPart& part, const Exhibit& e) {
    std::size_t& most = company[part];
    if (!by_peer && !(far && run_of(e).outdated)) most = std::max(most, sizes.at(e.run));
    for (const Id host : *e.hosts) {
      if (by_peer && is_owed(hosts, named, host) && met.emplace(part, host).second) ++most;
    }
  };
  for (const Exhibit& e : evidence) {
    for (const HostPart& card : devices_in(*e.subject, *e.hosts)) {
      if (e.hosts->size() != 2 || !is_owed(hosts, named, card.first)) continue;
      add(card, e);
      add({card.first, ""}, e);
    }
  }
  for (const auto& [card, own] : company) {
    const std::size_t all = company.at({card.first, ""});
    if (own == all) continue;
    owed.hosts.insert(card.first);
    if (!owed.reason.empty()) continue;
    owed.reason = fmt::format(
        "the card {} of {} ran among {}, and its others among {}; run on them all with a rank for "
        "each card",
        printable(card.second), hosts.names[card.first], counted(own, "host"), all);
  }
}

}  // namespace

std::string budget_of(const Exhibit& e) {
  std::string budget;
  for (const std::string& label : *e.labels) {
    if (label.starts_with("max-")) budget += (budget.empty() ? "" : " ") + label;
  }
  return budget;
}

void number_loads(Exhibits& exhibits, const Clause& clause) {
  const auto is_on_device = [&](const Exhibit& e) {
    const auto leaves_out = [&](const Term& term) {
      const Value* value = e.parameters->find(term.key);
      return (term.key == "backend" || term.key == "threads") && value && !term.holds(*value);
    };
    return e.subject->has("device_id") && std::ranges::none_of(clause.terms, leaves_out);
  };
  const Teams teams(exhibits);
  std::map<Load, std::uint64_t> numbers;
  std::map<std::uint64_t, std::size_t> on_devices;  // results, by load
  for (Exhibit& e : exhibits) {
    e.load = numbers.try_emplace(load_of(e, clause, teams), numbers.size()).first->second;
    if (is_on_device(e)) ++on_devices[e.load];
  }
  if (on_devices.empty() || !runs_per_task(clause.miniapp)) return;
  // A run that fell back to its CPUs must not be left to its own kind.
  const auto results = [](const auto& load) { return load.second; };
  const std::uint64_t usual = std::ranges::max_element(on_devices, {}, results)->first;
  for (Exhibit& e : exhibits) {
    if (!is_on_device(e)) e.load = usual;
  }
}

Loads::Loads(const Hosts& hosts, const std::vector<BoundClause>& clauses) : hosts_(hosts) {
  for (const BoundClause& bound : clauses) {
    if (bound.clause.ranks_per_node == 0 || std::ranges::none_of(bound.filters, &Term::names_hosts))
      continue;
    for (const Case& c : bound.cases) special_.emplace(c.str(), bound.clause.ranks_per_node);
  }
}

Underload Loads::operator()(const Clause& clause, const std::set<Id>* named, const Case& wanted,
                            const Exhibits& evidence) const {
  // Nodes' own disks and their shared servers never have one load.
  const auto has_servers = [&](const Exhibit& e) { return shares_servers(e, clause); };
  if (!clause.relative() || std::ranges::none_of(evidence, has_servers)) {
    Underload owed = among(clause, named, wanted, evidence);
    if (owed.hosts.empty() && clause.relative() && std::ranges::none_of(clause.terms, sets_size))
      add_loners(hosts_, named, evidence, owed);
    if (owed.hosts.empty()) add_spared_links(hosts_, named, evidence, owed);
    if (owed.hosts.empty()) add_spared_cards(hosts_, clause, named, wanted, evidence, owed);
    return owed;
  }
  Exhibits clients, disks;
  for (const Exhibit& e : evidence) (has_servers(e) ? clients : disks).push_back(e);
  Underload owed = among(clause, named, wanted, clients);
  return owed.hosts.empty() && !disks.empty() ? among(clause, named, wanted, disks) : owed;
}

Underload Loads::among(const Clause& clause, const std::set<Id>* named, const Case& wanted,
                       const Exhibits& evidence) const {
  // Far pairs must all have the load in one run. A percentage compares only runs of one load, so a
  // few slow hosts must not have theirs to themselves.
  const bool at_once = needs_one_run(clause, wanted);
  const bool shares_link = at_once || is_transfer(wanted);
  const auto is_odd = [&](const Exhibit& e) {
    return e.load != evidence.front().load &&
           (run_of(e).states_load || scope_of(clause.metric) == Scope::node);
  };
  const bool alike = clause.relative() && std::ranges::any_of(evidence, is_odd);
  const bool by_peer = owes_every_pair(wanted);
  const std::string axes = wanted.str();
  Underload owed;
  for (const Exhibit& e : evidence) {
    const std::uint64_t load = e.run->ranks_per_node;
    if (load > owed.ranks_per_node && !has_no_load(e, shares_link) &&
        !special_.contains({axes, load}))
      owed.ranks_per_node = load;
  }
  std::map<Id, std::set<Id>> cards;  // A node with few has its whole load with few tasks.
  for (const Exhibit& e : evidence) {
    if (shares_link && !at_once) cards[e.hosts->front()].insert(e.identity);
  }
  const auto counts = [&](const Exhibit& e) {
    if (!cards.empty() && e.run->ranks_per_node >= cards.at(e.hosts->front()).size()) return true;
    return e.run->ranks_per_node == owed.ranks_per_node || owed.ranks_per_node == 0 ||
           has_no_load(e, shares_link);
  };
  if (!alike && std::ranges::all_of(evidence, counts)) return owed;

  using Places = std::map<Place, const Exhibit*>;
  Places all;
  std::map<std::uint64_t, Places> loaded;  // by the run or its load, where that matters
  for (const Exhibit& e : evidence) {
    for (const Id host : *e.hosts) {
      if (named != nullptr && !named->contains(host)) continue;
      const Place& place = all.try_emplace(place_of(e, host, by_peer), &e).first->first;
      if (counts(e)) loaded[at_once ? e.run->launch : alike ? e.load : 0].try_emplace(place, &e);
    }
  }
  if (loaded.empty()) return {};
  const auto size = [](const auto& entry) { return entry.second.size(); };
  const Places& most = std::ranges::max_element(loaded, {}, size)->second;
  std::erase_if(all, [&](const auto& entry) { return most.contains(entry.first); });
  if (all.empty()) return owed;
  for (const auto& [place, exhibit] : all) owed.hosts.insert(std::get<0>(place));
  owed.reason = fmt::format(
      "{} never ran as others did{}; launch them all alike, on every disk or with every peer, or "
      "give each kind of node a clause with host=",
      hosts_.list(owed.hosts, 4),
      describe_load(*most.begin()->second, *all.begin()->second, clause, owed.ranks_per_node,
                    at_once));
  return owed;
}

}  // namespace shakedown::signoff
