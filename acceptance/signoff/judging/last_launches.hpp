#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"

namespace shakedown::signoff {

// Signs that a node has less than when it passed, from its last launch of a case under no clause.
// Under a clause they are debts, so these are for a campaign that passes.
std::vector<std::string> signs_in_last_launches(const Campaign& campaign);

}  // namespace shakedown::signoff
