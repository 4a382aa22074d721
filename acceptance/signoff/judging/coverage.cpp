#include "acceptance/signoff/judging/coverage.hpp"

#include <fmt/format.h>

#include "acceptance/signoff/campaign/fabric.hpp"
#include "acceptance/signoff/judging/stretches.hpp"
#include "common/results/table.hpp"

namespace shakedown::signoff {
namespace {

// Only a sign, since the other runs may have had several ranks to a NIC.
std::string rails_left_out(const Hosts& hosts, const App& app, const Clause& clause,
                           const Judged& judged) {
  if (clause.ranks_per_node > 0 || clause.names("rail") || clause.names("ranks")) return {};
  std::map<Id, std::set<Rail>> measured;
  for (const Exhibit& e : judged) {
    if (!is_by_rail(*e.parameters) || e.subject->has("device_id")) continue;
    for (const Id host : *e.hosts) measured[host].insert(rail_in(*e.subject));
  }
  for (const auto& [host, rails] : measured) {
    if (!app.rails.contains(host) || app.rails.at(host) <= rails.size()) continue;
    return fmt::format(
        "in {}, {} was measured on {}, and other runs had {} there; run a rank for each NIC, or "
        "give the clause its ranks_per_node",
        clause.id, hosts.names[host], counted(rails.size(), "rail"), app.rails.at(host));
  }
  return {};
}

std::set<Id> hosts_of_runs(const Judged& judged, bool (*fits)(const Run&)) {
  std::set<Id> found;
  for (const Exhibit& e : judged) {
    if (fits(run_of(e))) found.insert(e.hosts->begin(), e.hosts->end());
  }
  return found;
}

// That is where a folder lies if its disk is not mounted. A lone machine may well have no other.
std::string on_root_disk(const Hosts& hosts, const Clause& clause, const Judged& judged) {
  const std::set<Id> found =
      hosts_of_runs(judged, [](const Run& run) { return run.volume == "/"; });
  if (found.empty() || (hosts.members < 2 && !clause.names("path") && !clause.names("mount")))
    return {};
  return fmt::format(
      "{} was measured on the root file system of {}; check that no mount is missing", clause.id,
      hosts.list(found, 4));
}

// As in a container, or on a node without disks. It may be memory, or an image that is cached.
std::string on_blind_overlay(const Hosts& hosts, const Clause& clause, const Judged& judged) {
  const std::set<Id> found = hosts_of_runs(judged, [](const Run& run) {
    return run.filesystem == "overlay" && run.volume == run.mount && run.mount != "/";
  });
  if (found.empty()) return {};
  return fmt::format(
      "{} was measured on an overlay whose disk is out of sight, on {}; give --dir the disk itself",
      clause.id, hosts.list(found, 4));
}

// Ways to launch that test less than the clause suggests.
std::string light_launch(const Clause& clause, const Judged& judged) {
  constexpr std::uint64_t fewest_for_worst = 5;
  if (clause.is_aggregate() && clause.stat == "worst") {
    return fmt::format(
        "in {}, a launch has one aggregate, so its worst is its mean; for stalls, limit a pair's "
        "worst",
        clause.id);
  }
  for (const Exhibit& e : judged) {
    const Run& run = run_of(e);
    if (run.tasks == 0 && run.ranks_per_node == 0) {
      return fmt::format(
          "in {}, {} had more ranks on some nodes than on others; give the clause its "
          "ranks_per_node",
          clause.id, run.file);
    }
    if (clause.stat == "worst" && clause.samples == 1 &&
        (e.samples < fewest_for_worst || contains(*e.labels, "cut-short"))) {
      return fmt::format("in {}, the worst is of {}; give the clause its samples", clause.id,
                         e.samples == 1 ? "one sample" : counted(e.samples, "sample"));
    }
  }
  return {};
}

// Servers may keep up with some of their clients, and not with all.
std::string clients_in_groups(const Clause& clause, const Judged& judged) {
  if (std::ranges::any_of(clause.terms, sets_size)) return {};
  std::set<Id> clients;
  std::pair<std::uint64_t, std::size_t> heaviest;  // ranks on a node, and clients
  for (const Exhibit& e : judged) {
    if (run_of(e).filesystem.empty() || is_local(run_of(e).filesystem)) continue;
    clients.insert(e.hosts->begin(), e.hosts->end());
    heaviest = std::max(heaviest, {e.run->ranks_per_node, e.run->hosts.size()});
  }
  if (heaviest.second >= clients.size()) return {};
  return fmt::format(
      "in {}, the file system had at most {} of its {} clients at once with all ranks; run on them "
      "all, or give a size with nodes=",
      clause.id, heaviest.second, clients.size());
}

// Its author may take `host` for the sender.
std::string only_from_peer(const Hosts& hosts, const Clause& clause, const Judged& judged) {
  std::vector<std::string> absent;
  const std::vector<std::set<Id>> ends = named_ends({clause, {}, clause.terms}, hosts, absent);
  std::set<std::pair<Id, Id>> ways;
  for (const Exhibit& e : judged) {
    if (ends.size() == 2 && e.hosts->size() == 2 && has_direction(e))
      ways.emplace(e.hosts->front(), e.hosts->back());
  }
  for (const auto& [from, to] : ways) {
    if (ends[0].contains(from) || ways.contains({to, from})) continue;
    return fmt::format(
        "in {}, only {} -> {} was measured, since host and peer mean either end; ask for both "
        "directions, or launch the hosts in both orders",
        clause.id, hosts.names[from], hosts.names[to]);
  }
  return {};
}

// The same clause would be met by a shared file system, which may be what was bought.
std::string sum_of_disks(const Clause& clause, const Judged& judged) {
  for (const Exhibit& e : judged) {
    if (e.hosts->size() < 2 || !rule_holds("files=per-rank", *e.parameters) ||
        !is_local(run_of(e).filesystem))
      continue;
    return fmt::format("in {}, {} is a sum over the own {} disks of {}, and no shared file system",
                       clause.id, describe_subject(*e.subject), run_of(e).filesystem,
                       counted(e.hosts->size(), "node"));
  }
  return {};
}

// Its author may mean what each node can do.
std::string sum_of_nodes(const Clause& clause, const Judged& judged) {
  if (!clause.is_aggregate() || std::ranges::any_of(clause.terms, sets_size)) return {};
  for (const Exhibit& e : judged) {
    if (e.hosts->size() > 1 || e.run->hosts.size() < 2) continue;
    return fmt::format(
        "in {}, the figure is a sum over the shared memory of {}, and may hide a slow one; "
        "for each node's own, add nodes=1",
        clause.id, counted(e.run->hosts.size(), "node"));
  }
  return {};
}

// A clause that leaves `direction` open has only its default.
std::string one_way_only(const Hosts& hosts, const Clause& clause, const Judged& judged) {
  if (clause.names("direction")) return {};
  std::set<HostPart> senders, receivers;
  for (const Exhibit& e : judged) {
    if (!run_of(e).states_load || !e.parameters->has("direction")) continue;
    const std::vector<HostPart> ends = ends_of(e);
    senders.insert(ends.front());
    receivers.insert(ends.back());
  }
  const bool all_sent = std::ranges::includes(senders, receivers);
  std::set<Id> idle;
  bool of_cards = false;
  for (const HostPart& end : all_sent ? senders : receivers) {
    if ((all_sent ? receivers : senders).contains(end)) continue;
    idle.insert(end.first);
    of_cards = !end.second.empty();
  }
  if (idle.empty()) return {};
  return fmt::format("in {}, {}{} only {} too, add direction=forward,reverse", clause.id,
                     of_cards ? "some cards of " : "", hosts.list(idle, 4),
                     all_sent ? "sent; to test receiving" : "received; to test sending");
}

// And one that leaves `rails` open has only a node's first rank.
std::string first_rail_only(const Clause& clause, const Judged& judged) {
  if (clause.names("rails") || (clause.ranks_per_node < 2 && !clause.names("ranks"))) return {};
  for (const Exhibit& e : judged) {
    if (e.run->ranks_per_node < 2 || !rule_holds("rails=first", *e.parameters)) continue;
    return fmt::format(
        "in {}, only one of a node's {} ranks played; to test each NIC, add rails=all", clause.id,
        e.run->ranks_per_node);
  }
  return {};
}

// Whether a result has what a term on a host, a folder or a rail asks for.
bool any_fits(const Hosts& hosts, const Term& term, const Judged& judged) {
  std::vector<std::string> absent;
  if (term.names_hosts()) return !hosts.select(term.value, absent).empty() && absent.empty();
  return std::ranges::any_of(judged, [&](const Exhibit& e) {
    const Value* value = (term.key == "mount" ? e.run->storage : *e.subject).find(term.key);
    return value != nullptr && term.holds(*value);
  });
}

// What a glob's brackets list, one by one: a hostlist's numbers, or else characters.
std::vector<std::string> members_of(const std::string& brackets, bool of_hosts) try {
  constexpr std::size_t most_members = 1000;
  if (brackets[1] == '!' || brackets[1] == '^' || (of_hosts && brackets == "[0-9]")) return {};
  std::vector<std::string> members;
  if (glob_matches("*[,-][0-9][0-9]*", brackets)) {
    members = expand_hostlist(brackets);
    members.resize(std::min(members.size(), most_members));
    return members;
  }
  for (const char c : std::string_view("0123456789abcdefghijklmnopqrstuvwxyz")) {
    if (glob_matches(brackets, std::string(1, c))) members.emplace_back(1, c);
  }
  return members;
} catch (const SharedError&) {
  return {};
}

// A glob only selects, but its author may mean that all in its brackets is there.
std::string gap_in_range(const Hosts& hosts, const Clause& clause, const Judged& judged) {
  for (const Term& term : clause.terms) {
    const std::size_t at = term.value.find('['), end = term.value.find(']', at);
    if (end == std::string::npos || (term.names_hosts() && !glob_matches("*[*?]*", term.value)) ||
        !contains(std::array{"host", "peer", "mount", "path", "rail"}, term.key))
      continue;
    const std::string brackets = term.value.substr(at, end + 1 - at);
    for (const std::string& member : members_of(brackets, term.names_hosts())) {
      const Term one{term.key, term.op,
                     std::string(term.value).replace(at, brackets.size(), member)};
      if (any_fits(hosts, one, judged)) continue;
      return printable(
          fmt::format("in {}, nothing with {}={} was measured; to require it, give it a clause",
                      clause.id, one.key, one.value));
    }
  }
  return {};
}

}  // namespace

std::vector<std::string> gaps_in_coverage(const Hosts& hosts, const App& app, const Clause& clause,
                                          const Judged& judged) {
  return {rails_left_out(hosts, app, clause, judged),
          first_rail_only(clause, judged),
          on_root_disk(hosts, clause, judged),
          on_blind_overlay(hosts, clause, judged),
          light_launch(clause, judged),
          clients_in_groups(clause, judged),
          sum_of_disks(clause, judged),
          sum_of_nodes(clause, judged),
          only_from_peer(hosts, clause, judged),
          one_way_only(hosts, clause, judged),
          gap_in_range(hosts, clause, judged)};
}

}  // namespace shakedown::signoff
