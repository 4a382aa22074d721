#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"
#include "acceptance/signoff/campaign/history.hpp"

namespace shakedown::signoff {

// Fills Campaign::moves and unlisted_cards. Only some miniapps record a card's UUID, so what the
// others measured at its address may be of a card that is no longer there.
void follow_cards(Campaign& campaign, const History& history);

}  // namespace shakedown::signoff
