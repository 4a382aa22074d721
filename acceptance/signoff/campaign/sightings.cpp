#include "acceptance/signoff/campaign/sightings.hpp"

namespace shakedown::signoff {
namespace {

using Shown = Sightings::mapped_type;

void add_lost(const Shown& earlier, const Shown& later, std::vector<Fields>& lost) {
  const auto remains = [&](const auto& entry) { return later.contains(entry.first); };
  if (std::ranges::none_of(earlier, remains)) return;
  for (const auto& entry : earlier) {
    if (!remains(entry)) add_once(lost, entry.second);
  }
}

}  // namespace

std::vector<Fields> devices_gone(const Sightings& sightings) {
  std::vector<Fields> gone;
  for (const auto& [launch, shown] : sightings) add_lost(shown, sightings.rbegin()->second, gone);
  return gone;
}

std::vector<Fields> devices_dropped(const Sightings& sightings) {
  std::vector<Fields> dropped;
  const Shown* before = &sightings.begin()->second;
  for (const auto& [launch, shown] : sightings) {
    add_lost(*before, shown, dropped);
    before = &shown;
  }
  return dropped;
}

void link_device_names(App& app) {
  std::map<std::string, std::set<Id>> identities;
  for (const Subject& subject : app.subjects) {
    if (!subject.fields.has("device_id") || !subject.fields.has("host")) continue;
    const std::string id = lower(subject.fields.text("device_id"));
    // A UUID goes where its card goes, and a PCI address stays with its slot. Other ids only count.
    if (id.size() == 36 && glob_matches("*-*-*-*-*", id)) identities[id].insert(subject.identity);
    if (glob_matches("*:??:??.?", id))
      identities[subject.fields.text("host") + ' ' + id].insert(subject.identity);
  }
  for (const auto& [place, alike] : identities) {
    for (auto later = std::next(alike.begin()); later != alike.end(); ++later)
      app.aliases[*later].insert(alike.begin(), later);
  }
}

}  // namespace shakedown::signoff
