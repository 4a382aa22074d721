#include "acceptance/signoff/judging/debts.hpp"

#include <fmt/format.h>

#include "acceptance/signoff/campaign/sightings.hpp"
#include "acceptance/signoff/judging/signs.hpp"
#include "acceptance/signoff/judging/stretches.hpp"
#include "common/results/table.hpp"

namespace shakedown::signoff {
namespace {

// Nodes' own disks may be formatted differently.
bool are_mounted_alike(const Exhibit& a, const Exhibit& b) {
  const auto differ = [](const std::string& x, const std::string& y) {
    return !x.empty() && !y.empty() && x != y;
  };
  const bool own_disks = a.subject->has("host") && b.subject->has("host") &&
                         is_local(run_of(a).filesystem) && is_local(run_of(b).filesystem);
  return !differ(run_of(a).mount, run_of(b).mount) &&
         (own_disks || !differ(run_of(a).filesystem, run_of(b).filesystem));
}

// Where the clause is judged disk by disk, the sum over several answers for none of them.
std::string summed_disks(const std::vector<Exhibit>& evidence) {
  bool one = false, several = false;
  for (const Exhibit& e : evidence) {
    if (is_local(run_of(e).filesystem)) (e.subject->has("host") ? one : several) = true;
  }
  if (!one || !several) return {};
  return "some figures are of one node's disk, and some are sums over several; limit a node_ "
         "metric, or give a size with nodes=";
}

// What a repair set aside is forgotten only if it was the exception, as on one node that lacked it.
std::string replaced_mount(const Exhibits& evidence, const Exhibits& set_aside) {
  using Users = std::map<std::string, std::map<std::string, std::set<Id>>>;  // by mount, then kind
  const auto users_in = [](const Exhibits& exhibits) {
    Users users;
    for (const Exhibit& e : exhibits) {
      const Run& run = run_of(e);
      if (run.filesystem.empty() || !e.subject->has("path")) continue;
      users[run.mount.empty() ? e.subject->text("path") : run.mount]
           [is_local(run.filesystem) ? "a local disk" : run.filesystem]
               .insert(e.hosts->begin(), e.hosts->end());
    }
    return users;
  };
  if (set_aside.empty()) return {};
  Users now = users_in(evidence);
  for (const auto& [mount, kinds] : users_in(set_aside)) {
    for (const auto& [kind, hosts] : kinds) {
      for (const auto& [new_kind, new_hosts] : now[mount]) {
        if (now[mount].contains(kind) || 2 * hosts.size() < new_hosts.size()) continue;
        return printable(
            fmt::format("{} was {} before a repair, and is now {}; mend the mount and replace the "
                        "run, or if the earlier runs were the wrong ones, move them away",
                        mount, kind, new_kind));
      }
    }
  }
  return {};
}

// The rail of a pair, or its GPUs: the same whichever end sends.
std::string lane_of(const Exhibit& e) {
  if (e.subject->has("rail")) return e.subject->text("rail");
  std::set<std::string> ids;
  for (const auto& [host, id] : devices_in(*e.subject, *e.hosts)) ids.insert(id);
  return join({ids.begin(), ids.end()}, " ");
}

}  // namespace

Debts::Debts(const Campaign& campaign, const App& app, const Clause& clause,
             const std::set<Id>* named)
    : campaign_(campaign), hosts_(campaign.hosts), app_(app), clause_(clause) {
  const std::set<Id> unknown = maybe_meant(hosts_, clause, named);
  if (unknown.empty()) return;
  std::set<Id> measured;
  const auto is_unknown = [&](Id host) { return unknown.contains(host); };
  for (const Subject& subject : app.subjects)
    std::ranges::copy_if(subject.hosts, std::inserter(measured, measured.end()), is_unknown);
  if (measured.empty()) return;
  unplaced_ = "the clause names a domain, and that of " + hosts_.list(measured, 4) +
              " is not known; give full names in --hosts, or list the clause's hosts";
}

// A term on hops or switches would pass over a run without a topology, however slow it was.
void Debts::note(const std::vector<const Reading*>& readings) {
  for (const Reading* reading : readings) {
    const Run& run = campaign_.runs[reading->run];
    if (!run.mount.empty())
      mounts_.insert(on_any_node(run.mount, campaign_.hosts_behind(app_, *reading)));
  }
  const auto needs_topology = [](const Term& term) {
    return term.key == "hops" || term.names_switches();
  };
  if (!unplaced_.empty() || std::ranges::none_of(clause_.terms, needs_topology)) return;
  for (const Reading* reading : readings) {
    const Subject& subject = app_.subjects[reading->subject];
    if (reading->status != Status::verified || subject.hosts.size() != 2 ||
        subject.fields.has("switch") || !contains(app_.schema_behind(*reading).subject, "switch"))
      continue;
    unplaced_ = campaign_.runs[reading->run].file +
                " was run without a topology, and may have paths of this clause; replace the run";
    return;
  }
}

// Far pairs load the top of the fabric only if they all run at once.
std::string Debts::pieced_together(const Case& wanted, const std::vector<Exhibit>& evidence) const {
  const auto sets_size = [](const Term& term) {
    return term.key == "nodes" || term.key == "ranks";
  };
  if (!rule_holds("pairing=far", wanted) || std::ranges::any_of(clause_.terms, sets_size))
    return {};
  std::set<Id> hosts;
  std::set<const Run*> runs;
  for (const Exhibit& e : evidence) {
    hosts.insert(e.hosts->begin(), e.hosts->end());
    runs.insert(&run_of(e));
  }
  const auto has_all = [&](const Run* run) {
    return !run->outdated && std::ranges::includes(run->hosts, hosts);
  };
  if (runs.empty() || std::ranges::any_of(runs, has_all)) return {};
  return "no run of pairing=far had all the hosts as they now are; run on them at once, or give a "
         "size with nodes=";
}

std::string Debts::operator()(const Case& wanted, const Exhibits& evidence,
                              const Exhibits& set_aside) {
  for (const std::string& debt :
       {unplaced_, too_brief(evidence), pieced_together(wanted, evidence), odd_mount(evidence),
        missing_mount(evidence), replaced_mount(evidence, set_aside), fallen_through(evidence),
        summed_disks(evidence), cards_counted_twice(evidence), cards_unmeasured(evidence),
        missing_rail(wanted, evidence), missing_way(wanted, evidence)}) {
    if (!debt.empty()) return debt;
  }
  return {};
}

// Each client of a file system must last.
std::string Debts::too_brief(const std::vector<Exhibit>& evidence) const {
  const double wanted = clause_.duration_seconds;
  if (wanted <= 0) return {};
  std::set<std::tuple<Id, Id, Id>> misses;  // by any rank
  for (const Exhibit& e : evidence) {
    if (clause_.unit.base != "%" && !clause_.met_by(*e.figure))
      misses.emplace(e.series, e.identity, e.run->launch);
  }
  for (const auto& [key, launches] : launches_of(evidence)) {
    const Stretches stretches = stretches_of(launches, wanted, [&](const Exhibit& e) {
      return !misses.contains({e.series, e.identity, e.run->launch});
    });
    if (stretches.held) continue;
    const double seconds = stretches.longest_seconds;
    const Exhibit& last = *launches.rbegin()->second;
    // Quick launches at another time may outvote these, and would show nothing about lasting.
    if (seconds >= wanted)
      return describe_subject(*last.subject) +
             " has not held the limit for that long; soak it again";
    const std::string clients = " on " + hosts_.list({last.hosts->begin(), last.hosts->end()}, 2);
    return fmt::format(
        "it needs launches over {:g} h, with no gap over {:g} h, and has {:.3g} h of {}, {}{}; "
        "keep it running",
        wanted / 3600, wanted / 36000, seconds / 3600, app_.schema.display(*last.parameters),
        describe_subject(*last.subject), last.subject->has("host") ? "" : clients);
  }
  return {};
}

std::string Debts::missing_rail(const Case& wanted, const std::vector<Exhibit>& evidence) {
  const bool every_pair = wanted.has("rails") && wanted.text("rails") == "all";
  if (!every_pair && !rule_holds("pairing=near,far", wanted)) return {};
  std::map<Id, std::set<std::string>> by_host;
  std::map<std::pair<Id, Id>, std::set<std::string>> by_pair;
  std::set<std::string> rails;
  for (const Exhibit& e : evidence) {
    if (!e.subject->has("rail")) continue;
    rails.insert(e.subject->text("rail"));
    for (const Id host : *e.hosts) by_host[host].insert(e.subject->text("rail"));
    by_pair[std::minmax(e.hosts->front(), e.hosts->back())].insert(e.subject->text("rail"));
  }
  std::set<Id> lacking;
  for (const auto& [host, own] : by_host) {
    if (own != rails) lacking.insert(host);
  }
  for (const auto& [pair, own] : by_pair) {
    if (!every_pair || !lacking.empty() || own == rails) continue;
    return fmt::format("{} were paired on {} of {} rails; run a rank for each NIC on both at once",
                       hosts_.list({pair.first, pair.second}, 2), own.size(), rails.size());
  }
  if (every_pair && rails_.empty()) rails_ = rails;
  if (every_pair && lacking.empty() && !rails.empty() && rails != rails_) {
    return fmt::format(
        "one case was measured on {} and another on {}; run a rank for each NIC in all",
        counted(rails_.size(), "rail"), rails.size());
  }
  if (lacking.empty()) return {};
  return fmt::format(
      "fewer than {} rails were measured on {}; run a rank for each NIC there, or "
      "give each kind of node a clause with host= and peer=",
      rails.size(), hosts_.list(lacking, 4));
}

// Where a mount is missing, the folder is still there, on another file system.
std::string Debts::odd_mount(const std::vector<Exhibit>& evidence) const {
  const auto describe = [&](const Exhibit& e) {
    const Run& run = run_of(e);
    return fmt::format("{}{} on {}", run.filesystem, run.mount.empty() ? "" : " at " + run.mount,
                       hosts_.list({run.hosts.begin(), run.hosts.end()}, 2));
  };
  // By path and by mount point, an example of each way that it is mounted.
  std::map<std::string, std::map<std::string, const Exhibit*>> examples;
  for (const Exhibit& e : evidence) {
    if (!e.subject->has("path")) continue;
    for (const std::string& place : {e.subject->text("path"), run_of(e).mount}) {
      if (place.empty()) continue;
      auto& known = examples[place];
      for (const auto& [mount, other] : known) {
        if (are_mounted_alike(*other, e)) continue;
        return printable(
            fmt::format("{} is {}, but {}; mend the mount and replace the run, or give each a "
                        "clause with host=",
                        place, describe(*other), describe(e)));
      }
      known.emplace(run_of(e).filesystem + ' ' + run_of(e).mount, &e);
    }
  }
  return {};
}

// Folders may differ from node to node, and so may a mount point that has its node's name in it.
std::string Debts::missing_mount(const std::vector<Exhibit>& evidence) const {
  std::map<std::string, std::set<Id>> users;
  std::set<Id> all;
  for (const Exhibit& e : evidence) {
    const std::string& mount = run_of(e).mount;
    if (mount.empty()) continue;
    all.insert(e.hosts->begin(), e.hosts->end());
    users[mount].insert(e.hosts->begin(), e.hosts->end());
    if (e.hosts->size() == 1)
      users[replace_all(mount, without_domain(hosts_.names[e.hosts->front()]), "NODE")].insert(
          e.hosts->front());
  }
  if (users.empty()) return {};
  const auto& [mount, hosts] =
      *std::ranges::max_element(users, {}, [](const auto& entry) { return entry.second.size(); });
  for (const Id host : hosts) all.erase(host);
  if (all.empty()) return {};
  return printable(
      fmt::format("{} was not measured on {}, only another mount; run on it there, or give each a "
                  "clause with host=",
                  mount, hosts_.list(all, 4)));
}

std::string Debts::on_any_node(const std::string& path, const std::vector<Id>& hosts) const {
  if (hosts.size() != 1) return path + '/';
  return replace_all(path, without_domain(hosts_.names[hosts[0]]), "NODE") + '/';
}

// A folder whose disk is not mounted lies on the mount above, whatever each launch calls it.
std::string Debts::fallen_through(const std::vector<Exhibit>& evidence) const {
  for (const Exhibit& e : evidence) {
    if (!e.subject->has("path") || run_of(e).mount.empty()) continue;
    const std::string path = e.subject->text("path"), &own = run_of(e).mount;
    for (const std::string& mount : mounts_) {
      if (mount.size() <= on_any_node(own, *e.hosts).size() ||
          !on_any_node(path, *e.hosts).starts_with(mount))
        continue;
      return printable(fmt::format(
          "on {}, {} was on the mount {}, and other runs had one at {}; mend the mount and replace "
          "the run, or give each a clause with host=",
          hosts_.list({e.hosts->begin(), e.hosts->end()}, 2), path, own, mount));
    }
  }
  return {};
}

// 0 if no file says.
std::size_t Debts::cards_on(Id host, const std::string& model) const {
  std::size_t cards = 0;
  const auto [first, last] = app_.devices.equal_range(host);
  for (auto entry = first; entry != last; ++entry) {
    if (entry->second.has("on_node") && entry->second.text("device") == model)
      cards = std::max(cards, entry->second.count("on_node"));
  }
  return cards;
}

// A card that has moved pays only where it was last, and a UUID may be a card that has another id.
std::string Debts::cards_unmeasured(const std::vector<Exhibit>& evidence) const {
  const auto picks = [](const Term& term) { return term.key == "device_id" && term.value != "*"; };
  if (app_.devices.empty() || std::ranges::any_of(clause_.terms, picks)) return {};
  std::map<std::pair<Id, std::string>, std::set<std::string>> ids;
  for (const Exhibit& e : evidence) {
    if (!e.subject->has("device") || !e.subject->has("device_id") || e.hosts->empty()) continue;
    ids[{e.hosts->front(), e.subject->text("device")}].insert(card_in(*e.subject));
  }
  for (const auto& [place, own] : ids) {
    std::size_t uuids = 0, others = 0;
    for (const std::string& id : own) {
      if (!is_uuid(id)) ++others;
      const auto last = app_.last_hosts.find(id);
      if (last != app_.last_hosts.end() && last->second == place.first) ++uuids;
    }
    const std::size_t cards = cards_on(place.first, place.second);
    if (std::max(uuids, others) >= cards) continue;
    return printable(
        fmt::format("{} has {} of {}, and some that were measured there have moved or are one "
                    "card; run on them all",
                    hosts_.names[place.first], counted(cards, "card"), place.second));
  }
  return {};
}

// A new driver may give a node's cards other ids, and each would then count under both.
std::string Debts::cards_counted_twice(const std::vector<Exhibit>& evidence) const {
  if (clause_.subjects == 1) return {};
  std::set<Id> subjects;
  std::map<std::pair<Id, std::string>, std::set<Id>> cards;
  for (const Exhibit& e : evidence) {
    if (!e.subject->has("device") || e.hosts->empty()) continue;
    subjects.insert(e.identity);
    cards[{e.hosts->front(), e.subject->text("device")}].insert(e.identity);
  }
  std::size_t surplus = 0;
  std::set<Id> hosts;
  for (const auto& [place, ids] : cards) {
    const std::size_t room = cards_on(place.first, place.second);
    if (room == 0 || ids.size() <= room) continue;
    surplus += ids.size() - room;
    hosts.insert(place.first);
  }
  if (surplus == 0 || subjects.size() - surplus >= clause_.subjects) return {};
  return fmt::format("it needs {} subjects, and has {}, since {} has fewer cards than ids for them",
                     clause_.subjects, subjects.size() - surplus, hosts_.list(hosts, 4));
}

// Which end is first depends on the launch, so the two directions may have gone the same way.
std::string Debts::missing_way(const Case& wanted, const std::vector<Exhibit>& evidence) {
  if (!wanted.has("direction")) return {};
  std::map<std::string, std::vector<Exhibit>> by_lane;
  std::set<std::string> lanes;
  for (const Exhibit& e : evidence) by_lane[*lanes.insert(lane_of(e)).first].push_back(e);
  const auto& expected =
      lanes_.try_emplace(Case(wanted).set("direction", "").str(), lanes).first->second;
  std::string first;
  if (!lanes.empty() && !expected.empty() && lanes != expected)
    first = "the two directions were measured on different rails or GPUs; run both in one launch";
  for (const auto& [lane, own] : by_lane) {
    const std::string debt = missing_way_on(Case(wanted).set("direction", lane).str(), own);
    if (first.empty()) first = debt;
  }
  return first;
}

std::string Debts::missing_way_on(const std::string& axes, const std::vector<Exhibit>& evidence) {
  Ways ways;
  for (const Exhibit& e : evidence) {
    if (e.hosts->size() != 2) continue;
    ways.emplace(e.hosts->front(), e.hosts->back());
    launches_by_way_[{axes, e.hosts->front(), e.hosts->back()}].insert(e.run->launch);
  }
  const auto [first, fresh] = first_direction_.try_emplace(axes, ways);
  if (fresh || ways.empty() || first->second.empty()) return {};
  Ways both = first->second;
  both.insert(ways.begin(), ways.end());
  std::set<Id> senders, receivers;
  for (const auto& [from, to] : both) {
    senders.insert(from);
    receivers.insert(to);
  }
  for (const auto& [from, to] : both) {
    if (const std::size_t count = launches_by_way_[{axes, from, to}].size();
        count < clause_.launches) {
      return fmt::format("{} sent to {} in only {}; run both directions in one launch",
                         hosts_.names[from], hosts_.names[to], counted(count, "launch"));
    }
    const bool twice = ways.contains({from, to}) && first->second.contains({from, to});
    const bool each_does_both = receivers.contains(from) && senders.contains(to);
    if (both.contains({to, from}) || (each_does_both && !twice)) continue;
    return fmt::format("{} sent to {}, and never the other way; run both directions in one launch",
                       hosts_.names[from], hosts_.names[to]);
  }
  return {};
}

}  // namespace shakedown::signoff
