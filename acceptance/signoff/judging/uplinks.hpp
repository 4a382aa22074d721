#pragma once

#include "acceptance/signoff/judging/notes.hpp"

namespace shakedown::signoff {

// Signs that a clause's pairs were launched so as to spare the uplinks. Any of them may be empty.
std::vector<std::string> uplinks_spared(const Campaign& campaign, const Clause& clause,
                                        const Judged& judged);
// The same, from a topology and all the launches of one case.
std::string uplink_not_loaded(const Fabric& fabric, const Clause& clause, const Case& wanted,
                              const Exhibits& evidence);

}  // namespace shakedown::signoff
