#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"

namespace shakedown::signoff {

// Signs, in any case or miniapp, that a NIC, card or disk has gone which may have passed a clause.
std::vector<std::string> signs_of_losses(const Campaign& campaign);

}  // namespace shakedown::signoff
