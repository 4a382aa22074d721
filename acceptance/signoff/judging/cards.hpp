#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"

namespace shakedown::signoff {

// Whether it is about only some of a node's cards.
bool picks_card(const Clause& clause);

// Whether a node's figures are of as many cards as it has, though cards move and change their ids.
std::string debt_of_cards(const Campaign& campaign, const App& app, const Clause& clause,
                          const Exhibits& evidence);

// A term on device_id selects a pair by either end, so a host may pass without that card.
// `named` is null for a clause about all hosts.
std::string named_card_left_out(const Hosts& hosts, const Clause& clause, const std::set<Id>* named,
                                const Exhibits& evidence);

}  // namespace shakedown::signoff
