#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"

namespace shakedown::signoff {

// Whether a node's figures are of as many cards as it has, though cards move and change their ids.
std::string debt_of_cards(const Campaign& campaign, const App& app, const Clause& clause,
                          const Exhibits& evidence);

}  // namespace shakedown::signoff
