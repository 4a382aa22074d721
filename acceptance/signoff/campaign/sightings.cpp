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

}  // namespace shakedown::signoff
