#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"
#include "acceptance/signoff/judging/stretches.hpp"

// Nodes that failed in one launch may share their power or cooling, so a launch on only some of
// them, or a lighter one, cannot speak for them.
namespace shakedown::signoff {

inline constexpr std::size_t fewest_together = 3;

// The clause's hosts that dropped out of one step, or whose runs died in one launch.
using Crash = std::set<Id>;
std::set<Crash> crashes_in(const Campaign& campaign, const Journal& journal, const Clause& clause,
                           const std::set<Id>* named);

// A result of each node that is owed a launch with the others: because none has followed their
// repair, or because other launches outvote those that had them all.
Exhibits owed_together(const Clause& clause, const Exhibits& evidence, const Exhibits& set_aside,
                       const std::set<Crash>& crashes);

// Those that all of them have had since. `together` is what owed_together gave, and not empty.
Launches joint_launches(const Exhibits& evidence, const Exhibits& together);

}  // namespace shakedown::signoff
