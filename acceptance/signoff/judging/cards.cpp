#include "acceptance/signoff/judging/cards.hpp"

#include <fmt/format.h>

#include "acceptance/signoff/campaign/sightings.hpp"

namespace shakedown::signoff {
namespace {

// 0 if no file says.
std::size_t cards_on(const App& app, Id host, const std::string& model) {
  std::size_t cards = 0;
  const auto [first, last] = app.devices.equal_range(host);
  for (auto entry = first; entry != last; ++entry) {
    if (entry->second.has("on_node") && entry->second.text("device") == model)
      cards = std::max(cards, entry->second.count("on_node"));
  }
  return cards;
}

// A card that has moved pays only where it was last, and a UUID may be a card that has another id.
std::string cards_unmeasured(const Hosts& hosts, const App& app, const Clause& clause,
                             const Exhibits& evidence) {
  if (app.devices.empty() || picks_card(clause)) return {};
  std::map<std::pair<Id, std::string>, std::set<std::string>> ids;
  for (const Exhibit& e : evidence) {
    if (!e.subject->has("device") || !e.subject->has("device_id") || e.hosts->empty()) continue;
    ids[{e.hosts->front(), e.subject->text("device")}].insert(card_in(*e.subject));
  }
  for (const auto& [place, own] : ids) {
    std::size_t uuids = 0, others = 0;
    for (const std::string& id : own) {
      if (!is_uuid(id)) ++others;
      const auto last = app.last_hosts.find(id);
      if (last != app.last_hosts.end() && last->second == place.first) ++uuids;
    }
    const std::size_t cards = cards_on(app, place.first, place.second);
    if (std::max(uuids, others) >= cards) continue;
    return printable(
        fmt::format("{} has {} of {}, and some that were measured there have moved or are one "
                    "card; run on them all",
                    hosts.names[place.first], counted(cards, "card"), place.second));
  }
  return {};
}

// A new driver may give a node's cards other ids, and each would then count under both.
std::string cards_counted_twice(const Hosts& hosts, const App& app, const Clause& clause,
                                const Exhibits& evidence) {
  if (clause.subjects == 1) return {};
  std::set<Id> subjects;
  std::map<std::pair<Id, std::string>, std::set<Id>> cards;
  for (const Exhibit& e : evidence) {
    if (!e.subject->has("device") || e.hosts->empty()) continue;
    subjects.insert(e.identity);
    cards[{e.hosts->front(), e.subject->text("device")}].insert(e.identity);
  }
  std::size_t surplus = 0;
  std::set<Id> crowded;
  for (const auto& [place, ids] : cards) {
    const std::size_t room = cards_on(app, place.first, place.second);
    if (room == 0 || ids.size() <= room) continue;
    surplus += ids.size() - room;
    crowded.insert(place.first);
  }
  if (surplus == 0 || subjects.size() - surplus >= clause.subjects) return {};
  return fmt::format("it needs {} subjects, and has {}, since {} has fewer cards than ids for them",
                     clause.subjects, subjects.size() - surplus, hosts.list(crowded, 4));
}

std::string card_changed_since(const Campaign& campaign, const Clause& clause,
                               const Exhibits& evidence) {
  if (campaign.unlisted_cards.empty()) return {};
  for (const Exhibit& e : evidence) {
    if (e.subject->has("device_uuid") && !picks_card(clause)) continue;  // It counts where it is.
    for (const auto& slot : devices_in(*e.subject, *e.hosts)) {
      const auto arrival = campaign.unlisted_cards.find(slot);
      if (arrival == campaign.unlisted_cards.end() || arrival->second <= e.run->launch) continue;
      return printable(fmt::format(
          "a card has come to {} at {}, or left, since it was measured; list it as repaired, and "
          "run again",
          campaign.hosts.names[slot.first], slot.second));
    }
  }
  return {};
}

// A miniapp that lists only GPUs does not give their type.
bool has_gpu(const Campaign& campaign, Id host) {
  return std::ranges::any_of(campaign.apps, [&](const auto& entry) {
    const auto [first, last] = entry.second.devices.equal_range(host);
    return std::any_of(first, last, [](const auto& device) {
      return !device.second.has("device_type") || device.second.text("device_type") == "gpu";
    });
  });
}

// A missing driver leaves OpenCL the CPU. A Kokkos build for CPUs may be meant, unless other nodes
// had one for GPUs.
std::string cpus_in_place_of_cards(const Campaign& campaign, const Clause& clause,
                                   const Exhibits& evidence) {
  const auto picks = [](const Term& term) {
    return term.key.starts_with("device") || term.key == "backend" || term.key == "threads";
  };
  const bool opencl = clause.miniapp == "ocl_uncoalesced";
  if ((!opencl && clause.miniapp != "kokkos_umap") || std::ranges::any_of(clause.terms, picks))
    return {};
  std::set<Id> on_cpus, on_cards;
  for (const Exhibit& e : evidence) {
    const Value* type = e.parameters->find("device_type");
    const bool cpu = !e.subject->has("device_id") || (type != nullptr && type->text() == "cpu");
    if (run_of(e).states_load && !e.hosts->empty())
      (cpu ? on_cpus : on_cards).insert(e.hosts->front());
  }
  if (on_cards.empty() && !opencl) return {};
  std::erase_if(on_cpus,
                [&](Id host) { return on_cards.contains(host) || !has_gpu(campaign, host); });
  if (on_cpus.empty()) return {};
  return fmt::format(
      "only the CPUs of {} were measured, and another miniapp saw GPUs there; mend the driver or "
      "the build, or say in where which kind is meant",
      campaign.hosts.list(on_cpus, 4));
}

}  // namespace

bool picks_card(const Clause& clause) {
  return std::ranges::any_of(
      clause.terms, [](const Term& term) { return term.key == "device_id" && term.value != "*"; });
}

std::string debt_of_cards(const Campaign& campaign, const App& app, const Clause& clause,
                          const Exhibits& evidence) {
  return first_of({cards_counted_twice(campaign.hosts, app, clause, evidence),
                   cards_unmeasured(campaign.hosts, app, clause, evidence),
                   card_changed_since(campaign, clause, evidence),
                   cpus_in_place_of_cards(campaign, clause, evidence)});
}

std::string named_card_left_out(const Hosts& hosts, const Clause& clause, const std::set<Id>* named,
                                const Exhibits& evidence) {
  const auto term = std::ranges::find(clause.terms, "device_id", &Term::key);
  if (term == clause.terms.end() || clause.names("peer") || clause.names("peer_switch")) return {};
  std::set<Id> lacking, served;
  for (const Exhibit& e : evidence) {
    for (const auto& [host, id] : devices_in(*e.subject, *e.hosts)) {
      if (is_owed(hosts, named, host)) (term->holds(id) ? served : lacking).insert(host);
    }
  }
  std::erase_if(lacking, [&](Id host) { return served.contains(host); });
  if (lacking.empty()) return {};
  return fmt::format("in {}, only the partners of {} used the card {}; check that none is missing",
                     clause.id, hosts.list(lacking, 4), in_quotes(term->value));
}

}  // namespace shakedown::signoff
