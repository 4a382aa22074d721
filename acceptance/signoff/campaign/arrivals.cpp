#include "acceptance/signoff/campaign/arrivals.hpp"

#include <utility>

#include "acceptance/signoff/campaign/sightings.hpp"

namespace shakedown::signoff {
namespace {

struct Sighting {
  Id launch, run;
  Slot slot;
  std::string uuid;
  auto operator<=>(const Sighting&) const = default;
};

// In order of launching. Those that a repair set aside are among them.
std::set<Sighting> sightings_in(const Campaign& campaign) {
  std::set<Sighting> sightings;
  for (const auto& [name, app] : campaign.apps) {
    if (!contains(app.schema.subject, "device_uuid")) continue;
    std::set<std::pair<Id, Id>> seen;  // subjects and runs
    for (const Series& series : app.series) {
      for (const Reading& reading : series.readings) seen.emplace(reading.subject, reading.run);
    }
    for (const auto& [number, run] : seen) {
      const Subject& subject = app.subjects[number];
      if (!subject.fields.has("device_uuid") || subject.hosts.size() != 1) continue;
      const std::string id = subject.fields.text("device_id"), uuid = card_in(subject.fields);
      if (is_slot(id) && is_uuid(uuid))
        sightings.insert({campaign.runs[run].launch, run, {subject.hosts[0], id}, uuid});
    }
  }
  return sightings;
}

}  // namespace

void follow_cards(Campaign& campaign, const History& history) {
  std::map<std::string, const Sighting*> of_card;
  std::map<Slot, const Sighting*> of_slot;
  const std::set<Sighting> sightings = sightings_in(campaign);
  for (const Sighting& now : sightings) {
    for (const Sighting* before :
         {std::exchange(of_card[now.uuid], &now), std::exchange(of_slot[now.slot], &now)}) {
      if (before == nullptr || before->launch == now.launch) continue;
      if (before->slot == now.slot && before->uuid == now.uuid) continue;
      if (before->uuid == now.uuid) campaign.moves.push_back({before->slot, now.slot, now.launch});
      for (const Slot& slot : {before->slot, now.slot}) {
        if (!history.was_repaired(campaign.hosts.names[slot.first],
                                  campaign.runs[before->run].began))
          campaign.unlisted_cards[slot] = now.launch;
      }
    }
  }
}

}  // namespace shakedown::signoff
