#include "acceptance/signoff/judging/lanes.hpp"

#include <fmt/format.h>

#include "acceptance/signoff/campaign/fabric.hpp"
#include "acceptance/signoff/judging/former_misses.hpp"

namespace shakedown::signoff {
namespace {

// The rail of a pair, or its GPUs: the same whichever end sends.
std::string lane_of(const Exhibit& e) {
  if (e.subject->has("rail")) return e.subject->text("rail");
  std::set<std::string> ids;
  for (const auto& [host, id] : devices_in(*e.subject, *e.hosts)) ids.insert(id);
  return join({ids.begin(), ids.end()}, " ");
}

// At each end of a pair that crossed the network, as far as they are named.
std::map<Id, const std::set<std::string>*> nics_of(const Exhibit& e) {
  std::map<Id, const std::set<std::string>*> ends;
  const auto& named = run_of(e).nics;
  if (named.empty() || e.hosts->size() != 2) return ends;
  for (const Id host : *e.hosts) {
    const auto found = named.find({host, rail_in(*e.subject)});
    if (found != named.end()) ends[host] = &found->second;
  }
  return ends;
}

using Nics = std::map<Id, std::map<const Witness*, std::set<std::string>>>;  // by host and run

// A run that could have named them, and did not, has an empty set.
Nics nics_in(const Exhibits& exhibits) {
  Nics nics;
  for (const Exhibit& e : exhibits) {
    for (const auto& [host, names] : nics_of(e))
      nics[host][e.run].insert(names->begin(), names->end());
    if (!run_of(e).states_load || !e.subject->has("peer") || e.hosts->size() != 2) continue;
    for (const Id host : *e.hosts) nics[host].try_emplace(e.run);
  }
  return nics;
}

std::string nic_lost_in_repair(const Hosts& hosts, const Nics& now, const Nics& before) {
  for (const auto& [host, runs] : before) {
    if (!now.contains(host)) continue;
    std::set<std::string> lost;
    for (const auto& [run, names] : runs) lost.insert(names.begin(), names.end());
    for (const auto& [run, names] : now.at(host)) {
      for (const std::string& name : names) lost.erase(name);
    }
    if (lost.empty()) continue;
    return fmt::format(
        "{} had the NIC {} before a repair, and not since; run on it again, or if it has another "
        "name now, move the earlier runs away",
        hosts.names[host], in_quotes(*lost.begin()));
  }
  return {};
}

// The fault may lie on the way between the two, which another deal of the cards leaves out.
std::string card_without_its_nic(const Hosts& hosts, const Clause& clause, const Exhibits& evidence,
                                 const Exhibits& set_aside) {
  const auto has_both = [](const Exhibit& e) { return !run_of(e).card_nics.empty(); };
  if (std::ranges::none_of(set_aside, has_both)) return {};
  std::map<Slot, std::set<std::string>> since;
  for (const Exhibit& e : evidence) {
    for (const Slot& card : devices_in(*e.subject, *e.hosts)) {
      const auto nics = run_of(e).card_nics.find(card);
      if (nics != run_of(e).card_nics.end())
        since[card].insert(nics->second.begin(), nics->second.end());
    }
  }
  const Misses misses = former_misses(clause, evidence, set_aside);
  for (const Exhibit& e : set_aside) {
    if (!misses.contains(vote_of(e)) || contains(*e.labels, "shared-device")) continue;
    for (const Slot& card : devices_in(*e.subject, *e.hosts)) {
      const auto then = run_of(e).card_nics.find(card);
      if (then == run_of(e).card_nics.end() || !since.contains(card) ||
          std::ranges::includes(since[card], then->second))
        continue;
      return printable(fmt::format(
          "the card {} of {} failed with the NIC {} before a repair, and has had only others "
          "since; bind them as then, or if that was the fault, move {} away",
          card.second, hosts.names[card.first], *then->second.begin(), run_of(e).file));
    }
  }
  return {};
}

// A wrapper that deals a node's NICs out to its ranks gives some a second one when a NIC is gone.
std::string fewer_nics(const Hosts& hosts, const Nics& nics) {
  std::map<std::uint64_t, std::size_t> most;  // by ranks on a node
  for (const auto& [host, runs] : nics) {
    for (const auto& [run, names] : runs)
      most[run->ranks_per_node] = std::max(most[run->ranks_per_node], names.size());
  }
  std::set<Id> lacking;
  std::size_t wanted = 0;
  for (const auto& [host, runs] : nics) {
    for (const auto& [run, names] : runs) {
      if (std::max<std::size_t>(1, names.size()) >= most[run->ranks_per_node]) continue;
      lacking.insert(host);
      wanted = std::max(wanted, most[run->ranks_per_node]);
    }
  }
  if (lacking.empty()) return {};
  return fmt::format(
      "a launch named fewer than {} NICs on {}; restore them and list the repair, or give each "
      "kind of node a clause with host= and peer=",
      wanted, hosts.list(lacking, 4));
}

// A loop may launch once on each NIC, and go on without the node whose NIC is dead.
std::string nic_left_out(const Hosts& hosts, const Nics& nics, const std::set<Id>* named) {
  std::map<std::uint64_t, std::map<Id, std::set<std::string>>> used;  // by ranks on a node
  for (const auto& [host, runs] : nics) {
    if (!is_owed(hosts, named, host)) continue;
    for (const auto& [run, names] : runs) {
      if (!names.empty()) used[run->ranks_per_node][host].insert(names.begin(), names.end());
    }
  }
  for (const auto& [ranks, by_host] : used) {
    const auto [fewest, most] =
        std::ranges::minmax_element(by_host, {}, [](const auto& own) { return own.second.size(); });
    if (fewest->second.size() == most->second.size()) continue;
    return fmt::format(
        "{} was measured on {}, and {} on {}; run on the others, or give each kind of node a "
        "clause with host= and peer=",
        hosts.names[fewest->first], counted(fewest->second.size(), "NIC"), hosts.names[most->first],
        most->second.size());
  }
  return {};
}

}  // namespace

std::string Lanes::debt_in(const Case& wanted, const Exhibits& evidence,
                           const Exhibits& set_aside) {
  const auto names_nics = [](const Exhibit& e) { return !run_of(e).nics.empty(); };
  const bool named =
      std::ranges::any_of(evidence, names_nics) || std::ranges::any_of(set_aside, names_nics);
  const Nics nics = named ? nics_in(evidence) : Nics();
  return first_of(
      {missing_rail(wanted, evidence), nic_lost_in_repair(hosts_, nics, nics_in(set_aside)),
       fewer_nics(hosts_, nics), card_without_its_nic(hosts_, clause_, evidence, set_aside),
       rebound_nic(evidence), nic_left_out(hosts_, nics, named_), missing_way(wanted, evidence)});
}

std::string Lanes::missing_rail(const Case& wanted, const Exhibits& evidence) {
  if (!is_by_rail(wanted)) return {};
  const bool every_pair = rule_holds("rails=all", wanted);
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

// Launches are counted, and outvote each other, by rail.
std::string Lanes::rebound_nic(const Exhibits& evidence) const {
  if (clause_.across == Across::worst && clause_.launches == 1 && clause_.duration_seconds <= 0)
    return {};
  std::map<std::tuple<Id, Rail, std::uint64_t>, const std::set<std::string>*> first;
  const auto list = [](const auto& names) {
    return printable(join({names.begin(), names.end()}, ","));
  };
  for (const Exhibit& e : evidence) {
    for (const auto& [host, names] : nics_of(e)) {
      const auto* known =
          first.try_emplace({host, rail_in(*e.subject), e.run->ranks_per_node}, names)
              .first->second;
      if (*known == *names) continue;
      return fmt::format(
          "{} had {} in one launch and {} in its place in another; keep each rank on one NIC and "
          "replace the runs, or list the repair",
          hosts_.names[host], list(*known), list(*names));
    }
  }
  return {};
}

// Which end is first depends on the launch, so the two directions may have gone the same way.
std::string Lanes::missing_way(const Case& wanted, const Exhibits& evidence) {
  if (!wanted.has("direction")) return {};
  std::map<std::string, Exhibits> by_lane;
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

std::string Lanes::missing_way_on(const std::string& axes, const Exhibits& evidence) {
  Ways ways;
  for (const Exhibit& e : evidence) {
    const std::vector<HostPart> ends = ends_of(e);
    if (ends.size() != 2) continue;
    launches_by_way_[{axes, *ways.emplace(ends[0], ends[1]).first}].emplace(e.run->launch, e);
  }
  const auto [first, fresh] = first_direction_.try_emplace(axes, ways);
  if (fresh || ways.empty() || first->second.empty()) return {};
  Ways both = first->second;
  both.insert(ways.begin(), ways.end());
  std::set<HostPart> senders, receivers;
  for (const auto& [from, to] : both) {
    senders.insert(from);
    receivers.insert(to);
  }
  const auto describe = [&](const HostPart& from, const HostPart& to) {
    const std::string& host = hosts_.names[from.first];
    if (from.first != to.first) return host + " sent to " + hosts_.names[to.first];
    return printable(fmt::format("on {}, {} sent to {}", host, from.second, to.second));
  };
  for (const auto& [from, to] : both) {
    Launches launches;
    for (const auto& [launch, e] : launches_by_way_[{axes, {from, to}}]) launches[launch] = &e;
    const double seconds = clause_.duration_seconds;
    if (launches.size() < clause_.launches ||
        (seconds > 0 && !stretches_of(launches, seconds).held)) {
      return fmt::format("{} in only {}; run both directions in one launch", describe(from, to),
                         counted(launches.size(), "launch"));
    }
    const bool twice = ways.contains({from, to}) && first->second.contains({from, to});
    const bool each_does_both = receivers.contains(from) && senders.contains(to);
    if (both.contains({to, from}) || (each_does_both && !twice)) continue;
    return describe(from, to) + ", and never the other way; run both directions in one launch";
  }
  return {};
}

std::string same_way_twice(const Campaign& campaign) {
  for (const auto& [name, app] : campaign.apps) {
    using Way = std::tuple<std::string, Id, Id>;  // the other axes, a sender and a receiver
    std::map<Way, std::set<std::string>> directions;
    for (const Series& series : app.series) {
      if (!series.parameters.has("direction")) continue;
      const std::string direction = series.parameters.text("direction");
      const std::string axes =
          series.parameters.only(app.schema.axis_names()).set("direction", "").str();
      for (const Reading& reading : series.readings) {
        const std::vector<Id>& ends = app.subjects[reading.subject].hosts;
        if (reading.status == Status::verified && ends.size() == 2)
          directions[{axes, ends[0], ends[1]}].insert(direction);
      }
    }
    for (const auto& [way, both] : directions) {
      const auto& [axes, from, to] = way;
      if (both.size() < 2 || directions.contains({axes, to, from})) continue;
      return fmt::format(
          "{} sent to {} in both directions, and never the other way; run both in one launch",
          campaign.hosts.names[from], campaign.hosts.names[to]);
    }
  }
  return {};
}

}  // namespace shakedown::signoff
