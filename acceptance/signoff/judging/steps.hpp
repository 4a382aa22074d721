#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"

namespace shakedown::signoff {

// Each pair and folder has a cv of its own, so it would not show a step that a host took as it
// went on to another partner or folder. Empty if there is none past the limit.
std::string step_between_subjects(const Hosts& hosts, const Clause& clause,
                                  const Exhibits& evidence);

}  // namespace shakedown::signoff
