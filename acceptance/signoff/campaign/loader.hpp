#pragma once

#include <string>
#include <vector>

#include "acceptance/signoff/campaign/campaign.hpp"
#include "acceptance/signoff/campaign/history.hpp"

namespace shakedown::signoff {

// The roster's hosts come first in Campaign::hosts, in its order and spelling. What can be read of
// a damaged file counts. Throws SharedError where files contradict each other.
Campaign load_campaign(const std::vector<std::string>& files, const Roster& roster,
                       const History& history = {});

}  // namespace shakedown::signoff
