#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"

// Nodes that failed in one launch may share their power or cooling, so a launch on only some of
// them, or a lighter one, cannot speak for them.
namespace shakedown::signoff {

// A result of each node that is owed a launch with the others: because none has followed their
// repair, or because other launches outvote those that had them all.
Exhibits owed_together(const Clause& clause, const Exhibits& evidence, const Exhibits& set_aside);

}  // namespace shakedown::signoff
