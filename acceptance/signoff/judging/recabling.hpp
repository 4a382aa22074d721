#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"
#include "acceptance/signoff/campaign/history.hpp"

// Hosts that have gone from one leaf to another.
namespace shakedown::signoff {

// Empty unless one has done so without being listed as repaired, or the topology has changed.
std::string unlisted_move(const Campaign& campaign, const History& history,
                          const Exhibits& evidence, const Exhibits& set_aside);

// Empty unless a host missed the limit over its leaf's uplink, and a repair took it off that leaf.
std::string relieved_uplink(const Campaign& campaign, const Clause& clause,
                            const Exhibits& evidence, const Exhibits& set_aside);

// Nodes that were moved to another leaf make other pairs, so of such a run only each host's part is
// owed: its load, whether it left its leaf, and whether it sent, unless it must both send and
// receive anyway. One run must still have all those parts.
void drop_recabled(const Clause& clause, const Case& wanted, const Exhibits& evidence,
                   Exhibits& set_aside);

}  // namespace shakedown::signoff
