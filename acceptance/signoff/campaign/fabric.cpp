#include "acceptance/signoff/campaign/fabric.hpp"

namespace shakedown::signoff {
namespace {

constexpr std::size_t most_levels = 16;

using RailsByLaunch = std::map<Id, std::map<Id, std::set<Rail>>>;  // then by host

RailsByLaunch rails_tried(const App& app) {
  RailsByLaunch launches;
  for (const Series& series : app.series) {
    if (!series.parameters.has("rails") || series.parameters.text("rails") != "all") continue;
    for (const Reading& reading : series.readings) {
      const Subject& subject = app.subjects[reading.subject];
      if (subject.hosts.size() != 2 || !subject.rail) continue;
      for (const Id host : subject.hosts) launches[reading.launch][host].insert(subject.rail);
    }
  }
  return launches;
}

}  // namespace

std::optional<Route> Fabric::route(Id from, Id to) const {
  const auto first = leaves.find(from), second = leaves.find(to);
  if (first == leaves.end() || second == leaves.end()) return std::nullopt;
  return Route(first->second, second->second);
}

std::vector<Id> Fabric::uplinks(Route route) const {
  std::vector<Id> crossed;
  for (const auto& [leaf, other] : {route, Route(route.second, route.first)}) {
    for (const Id id : addresses.at(leaf)) {
      if (is_above(id, other)) break;
      crossed.push_back(id);
    }
  }
  return crossed;
}

int Fabric::hops(Route route) const {
  const std::vector<Id>&first = addresses.at(route.first), &second = addresses.at(route.second);
  const auto top = std::ranges::find_first_of(first, second);
  if (top == first.end()) return unknown_hops;
  return static_cast<int>((top - first.begin()) +
                          (std::ranges::find(second, *top) - second.begin())) +
         1;
}

void Cabling::add(const Result& result, double started, Names& spellings) {
  const auto note = [&](Statement& statement, const Value& value) {
    if (started > statement.started) statement = {started, value.text()};
  };
  using Keys = std::array<std::string_view, 4>;
  for (const auto& [end, switches, leaf, nic] :
       {Keys{"host", "switches", "switch", "nic"},
        Keys{"peer", "peer_switches", "peer_switch", "peer_nic"}}) {
    const Value *address = result.details.find(switches), *card = result.details.find(nic);
    if (address == nullptr) address = result.subject.find(leaf);
    if ((address == nullptr && card == nullptr) || !result.subject.has(end)) continue;
    const Id host = spellings.id(result.subject.text(end));
    if (address != nullptr) note(addresses_[host], *address);
    if (card != nullptr) note(nics_[{host, rail_in(result.subject)}], *card);
  }
}

Fabric Cabling::fabric(const std::vector<Id>& host_of_spelling) const {
  Fabric fabric;
  for (const auto& [spelling, statement] : addresses_) {
    std::vector<Id> address;
    const std::vector<std::string> names = split(statement.text, '/');
    for (auto name = names.rbegin(); name != names.rend() && address.size() < most_levels; ++name) {
      if (!name->empty()) add_once(address, fabric.switches.id(*name));
    }
    if (address.empty()) continue;
    fabric.leaves[host_of_spelling[spelling]] = address.front();
    std::vector<Id>& known = fabric.addresses[address.front()];
    if (address.size() > known.size()) known = address;
  }
  for (const auto& [port, statement] : nics_)
    fabric.nics[{host_of_spelling[port.first], port.second}] = statement.text;
  return fabric;
}

void add_nics(const Result& result, Names& spellings, Run& run) {
  for (const auto& [end, nic, card] :
       {std::tuple("host", "nic", "device_id"), {"peer", "peer_nic", "peer_device_id"}}) {
    if (!result.details.has(nic) || !result.subject.has(end)) continue;
    const Id host = spellings.id(result.subject.text(end));
    auto& names = run.nics[{host, rail_in(result.subject)}];
    for (std::string name : split(result.details.text(nic), ',')) {
      if (name.ends_with(":1")) name.resize(name.size() - 2);  // A first port goes without saying.
      names.insert(name);
      if (result.subject.has(card)) run.card_nics[{host, result.subject.text(card)}].insert(name);
    }
  }
}

Rail rail_in(const Fields& subject) {
  const Value* rail = subject.find("rail");
  if (rail == nullptr || !rail->is_number() || std::abs(rail->number()) > 1e9) return {};
  return static_cast<int>(rail->number());
}

void count_rails(Campaign& campaign) {
  for (auto& [name, app] : campaign.apps) {
    std::set<Id> lacking;
    for (const auto& [launch, hosts] : rails_tried(app)) {
      std::size_t most = 0;
      for (const auto& [host, rails] : hosts) most = std::max(most, rails.size());
      for (const auto& [host, rails] : hosts) {
        app.rails[host] = std::max(app.rails[host], rails.size());
        lacking.erase(host);
        if (rails.size() < most) lacking.insert(host);
      }
    }
    if (lacking.empty()) continue;
    campaign.dropouts.push_back("in " + name + ", the last launch lacks a rail on " +
                                campaign.hosts.list(lacking, 4));
  }
}

}  // namespace shakedown::signoff
