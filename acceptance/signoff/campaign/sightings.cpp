#include "acceptance/signoff/campaign/sightings.hpp"

namespace shakedown::signoff {

std::vector<Fields> devices_gone(const Sightings& sightings) {
  const auto& last = sightings.rbegin()->second;
  const auto remains = [&](const auto& entry) { return last.contains(entry.first); };
  std::vector<Fields> gone;
  for (const auto& [launch, shown] : sightings) {
    if (std::ranges::none_of(shown, remains)) continue;
    for (const auto& entry : shown) {
      if (!remains(entry)) add_once(gone, entry.second);
    }
  }
  return gone;
}

}  // namespace shakedown::signoff
