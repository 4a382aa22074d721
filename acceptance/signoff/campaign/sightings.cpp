#include "acceptance/signoff/campaign/sightings.hpp"

#include "common/results/table.hpp"

namespace shakedown::signoff {
namespace {

// Which devices of one host each launch was shown, by launch and then by name and id.
using Sightings = std::map<Id, std::map<std::string, Fields>>;
using Shown = Sightings::mapped_type;

void add_lost(const Shown& earlier, const Shown& later, std::vector<Fields>& lost) {
  const auto remains = [&](const auto& entry) { return later.contains(entry.first); };
  const auto is_cpu = [](const auto& entry) { return rule_holds("device_type=cpu", entry.second); };
  // Launches may be shown different cards, but a CPU by itself is what a failed driver leaves.
  const bool cards_gone =
      std::ranges::all_of(later, is_cpu) && std::ranges::none_of(earlier, is_cpu);
  if (!cards_gone && std::ranges::none_of(earlier, remains)) return;
  for (const auto& entry : earlier) {
    if (!remains(entry)) add_once(lost, entry.second);
  }
}

struct Card {
  const Fields* last_seen;
  Id launch;
};

struct Model {
  std::vector<Card> cards = {};
  Id first_launch = 0, last_launch = 0;
  std::size_t on_node = 0, most_on_node = 0;  // when it was last seen, and ever
};

// Of the devices whose number on the node is known, each under its latest name.
std::map<std::string, Model> models_in(const Sightings& sightings) {
  std::map<std::string, Card> cards;
  std::map<std::string, Model> models;
  for (const auto& [launch, shown] : sightings) {
    for (const auto& [name_and_id, device] : shown) {
      if (!device.has("on_node")) continue;
      const std::string id = card_in(device);
      cards.insert_or_assign(is_uuid(id) || is_slot(id) ? id : name_and_id, Card{&device, launch});
      Model& model =
          models.try_emplace(device.text("device"), Model{.first_launch = launch}).first->second;
      model.last_launch = launch;
      model.on_node = device.count("on_node");
      model.most_on_node = std::max(model.most_on_node, model.on_node);
    }
  }
  for (const auto& [id, card] : cards) models[card.last_seen->text("device")].cards.push_back(card);
  return models;
}

// The longest unseen, of a model that has fewer cards than were seen, or that another took over
// from. A count of one may be only a job's share, or a card beside the others.
std::vector<Fields> crowded_out(const Sightings& sightings) {
  std::vector<Fields> gone;
  std::map<std::string, Model> models = models_in(sightings);
  for (auto& entry : models) {
    Model& model = entry.second;
    const bool succeeded = std::ranges::any_of(models, [&](const auto& other) {
      return other.second.first_launch > model.last_launch && other.second.on_node > 1;
    });
    if (model.most_on_node < 2) continue;
    std::ranges::stable_sort(model.cards, std::greater<>(), &Card::launch);
    for (std::size_t i = 0; i < model.cards.size(); ++i) {
      if (succeeded || (i >= model.on_node && model.cards[i].launch < model.last_launch))
        gone.push_back(*model.cards[i].last_seen);
    }
  }
  return gone;
}

// Those that the last launch was not shown, although it was shown one that had been beside them. So
// launches that are each given one device lose none. Also those that the node's count of its cards
// no longer has room for.
std::vector<Fields> devices_gone(const Sightings& sightings) {
  std::vector<Fields> gone = crowded_out(sightings);
  for (const auto& [launch, shown] : sightings) add_lost(shown, sightings.rbegin()->second, gone);
  return gone;
}

// Those that another miniapp's later launch was not shown, on a bus that had fewer cards by then.
std::vector<Fields> devices_gone_since(const Sightings& own, const Sightings& other) {
  const auto& [last_launch, last] = *other.rbegin();
  if (last_launch <= own.rbegin()->first) return {};
  std::map<std::string, const Fields*> now;
  for (const auto& [name, device] : last) now.emplace(device.text("device_id"), &device);
  std::vector<Fields> unseen;
  std::set<std::string> depleted;  // models
  for (const auto& [launch, shown] : own) {
    for (const auto& [name, device] : shown) {
      if (!is_slot(device.text("device_id")) || !device.has("on_node")) continue;
      const auto later = now.find(device.text("device_id"));
      if (later == now.end()) {
        add_once(unseen, device);
      } else if (later->second->has("on_node") &&
                 later->second->count("on_node") < device.count("on_node")) {
        depleted.insert(device.text("device"));
      }
    }
  }
  std::erase_if(unseen,
                [&](const Fields& device) { return !depleted.contains(device.text("device")); });
  return unseen;
}

// Those that any launch lost beside one that remained, since the one before it.
std::vector<Fields> devices_dropped(const Sightings& sightings) {
  std::vector<Fields> dropped;
  const Shown* before = &sightings.begin()->second;
  for (const auto& [launch, shown] : sightings) {
    add_lost(*before, shown, dropped);
    before = &shown;
  }
  return dropped;
}

void link(const std::map<std::string, std::set<Id>>& identities, App& app) {
  for (const auto& [place, alike] : identities) {
    for (auto later = std::next(alike.begin()); later != alike.end(); ++later)
      app.aliases[*later].insert(alike.begin(), later);
  }
}

// A device with no address or UUID is only numbered among its namesakes. Two of one number may be
// one that a driver renamed, unless a launch had them both.
void link_unnamed_devices(App& app) {
  std::map<std::string, std::set<Id>> by_number;
  std::map<Id, std::set<Id>> launches;  // by identity
  for (const Subject& subject : app.subjects) {
    const Fields& fields = subject.fields;
    if (fields.has("device") && fields.has("device_id") && contains(card_in(fields), '#'))
      by_number[fields.only({"host", "device_id"}).str()].insert(subject.identity);
  }
  std::erase_if(by_number, [](const auto& entry) { return entry.second.size() < 2; });
  if (by_number.empty()) return;
  for (const Series& series : app.series) {
    for (const Reading& reading : series.readings)
      launches[app.subjects[reading.subject].identity].insert(reading.launch);
  }
  std::erase_if(by_number, [&](const auto& entry) {
    std::set<Id> seen;
    const auto is_repeat = [&](Id launch) { return !seen.insert(launch).second; };
    return std::ranges::any_of(
        entry.second, [&](Id one) { return std::ranges::any_of(launches[one], is_repeat); });
  });
  link(by_number, app);
}

}  // namespace

bool is_uuid(const std::string& id) { return id.size() == 36 && glob_matches("*-*-*-*-*", id); }

bool is_slot(const std::string& id) { return glob_matches("*:??:??.?", id); }

std::string card_in(const Fields& device) {
  // AMD's driver may make one from the address, so that it is the same in every node.
  const bool own =
      device.has("device_uuid") && !device.text("device_uuid").ends_with("-0000-000000000000");
  return lower(device.text(own ? "device_uuid" : "device_id"));
}

void Addresses::learn(const Fields& device) {
  if (device.has("device_uuid"))
    by_uuid_.insert_or_assign({device.text("host"), lower(device.text("device_uuid"))},
                              device.text("device_id"));
}

void Addresses::apply(Fields& device) const {
  if (!device.has("host") || !device.has("device_id") || device.has("device_uuid")) return;
  const std::string id = card_in(device);
  if (is_slot(id)) device.set("device_id", id);
  if (const auto found = by_uuid_.find({device.text("host"), id}); found != by_uuid_.end())
    device.set("device_id", found->second).set("device_uuid", id);
}

void mark_devices_gone(Campaign& campaign, const std::vector<std::vector<const Fields*>>& shown) {
  std::map<std::pair<std::string, Id>, Sightings> by_miniapp_and_host;
  for (Id id = 0; id < shown.size(); ++id) {
    const Run& run = campaign.runs[id];
    if (run.hosts.empty()) continue;
    for (const Fields* device : shown[id]) {
      const Id host = campaign.hosts.find(device->text("host")).value_or(run.hosts.front());
      by_miniapp_and_host[{run.miniapp, host}][run.launch].emplace(
          device->only({"device", "device_id", "device_uuid"}).str(), *device);
    }
  }
  for (const auto& [key, sightings] : by_miniapp_and_host) {
    for (const Fields& device : devices_dropped(sightings)) {
      campaign.dropouts.push_back(describe_subject(device.only({"host", "device", "device_id"})) +
                                  " dropped out of a launch of " + key.first);
    }
    std::vector<Fields> gone = devices_gone(sightings);
    for (const auto& [name, app] : campaign.apps) {
      const auto other = by_miniapp_and_host.find({name, key.second});
      if (other == by_miniapp_and_host.end()) continue;
      for (const Fields& device : devices_gone_since(sightings, other->second))
        add_once(gone, device);
    }
    for (Fields& device : gone)
      campaign.apps.at(key.first).devices.emplace(key.second, device.set("gone", 1));
  }
}

void pool_cards(std::map<std::string, App>& apps) {
  using Slots = std::map<std::string, std::string>;  // the model in each
  std::map<std::string, std::map<Id, Slots>> seen;
  for (const auto& [name, app] : apps) {
    for (const auto& [host, device] : app.devices) {
      if (is_slot(device.text("device_id")))
        seen[name][host].emplace(device.text("device_id"), device.text("device"));
    }
  }
  for (auto& [name, app] : apps) {
    for (const auto& [host, device] : std::multimap(app.devices)) {
      for (auto& [other, by_host] : seen) {
        const Slots& theirs = by_host[host];
        const auto same = theirs.find(device.text("device_id"));
        if (same == theirs.end()) continue;
        for (const auto& [slot, model] : theirs) {
          if (model != same->second ||
              !seen[name][host].emplace(slot, device.text("device")).second)
            continue;
          Fields sibling = device.only(app.schema.observed);
          app.devices.emplace(
              host, merged(device.only({"host", "device"}), sibling).set("device_id", slot));
        }
      }
    }
  }
}

void link_device_names(App& app) {
  std::map<std::string, std::set<Id>> identities;
  for (const Subject& subject : app.subjects) {
    const Fields& fields = subject.fields;
    if (!fields.has("device_id") || !fields.has("host") || fields.has("peer")) continue;
    const std::string id = card_in(fields);
    if (is_uuid(id)) identities[id].insert(subject.identity);
    if (is_slot(id)) identities[fields.text("host") + ' ' + id].insert(subject.identity);
  }
  link(identities, app);
}

void trace_cards(App& app) {
  if (app.devices.empty()) return;
  link_unnamed_devices(app);
  std::vector<Id> last_launch(app.subjects.size());
  for (const Series& series : app.series) {
    for (const Reading& reading : series.readings)
      last_launch[reading.subject] = std::max(last_launch[reading.subject], reading.launch);
  }
  std::map<std::string, Id> latest;
  for (std::size_t i = 0; i < app.subjects.size(); ++i) {
    const Subject& subject = app.subjects[i];
    if (!subject.fields.has("device_id") || subject.hosts.size() != 1) continue;
    const std::string id = card_in(subject.fields);
    if (!is_uuid(id) || latest[id] > last_launch[i]) continue;
    latest[id] = last_launch[i];
    app.last_hosts[id] = subject.hosts.front();
  }
}

void link_folders(App& app, const std::vector<Run>& runs) {
  std::map<std::string, std::set<Id>> identities;
  for (const Series& series : app.series) {
    for (const Reading& reading : series.readings) {
      const std::string& mount = runs[reading.run].volume;
      const Fields& subject = app.subjects[reading.subject].fields;
      if (!mount.empty())
        identities[subject.only({"host"}).str() + ' ' + mount].insert(reading.identity);
    }
  }
  link(identities, app);
}

}  // namespace shakedown::signoff
