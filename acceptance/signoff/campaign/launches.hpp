#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"

// Which runs of a launch are missing.
namespace shakedown::signoff {

// Counts each miniapp's launches, and fills Campaign::absentees and dropouts. Hosts must have their
// final numbers.
void account_for_launches(Campaign& campaign);

}  // namespace shakedown::signoff
