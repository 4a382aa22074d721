#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"
#include "acceptance/signoff/campaign/history.hpp"

namespace shakedown::signoff {

// Signs that results stand which a repair has outdated.
std::vector<std::string> doubts_about_repairs(const History& history, const Campaign& campaign);

}  // namespace shakedown::signoff
