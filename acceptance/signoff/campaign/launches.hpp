#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"

// Which runs were started together, and which of them are missing.
namespace shakedown::signoff {

// Sets each run's `launch`, in order of starting.
void number_launches(std::vector<Run>& runs);

// Counts each miniapp's launches, and fills Campaign::absentees and dropouts. Hosts must have their
// final numbers.
void account_for_launches(Campaign& campaign);

}  // namespace shakedown::signoff
