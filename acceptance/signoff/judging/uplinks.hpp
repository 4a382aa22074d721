#pragma once

#include "acceptance/signoff/judging/notes.hpp"

namespace shakedown::signoff {

// Signs that a clause's pairs were launched so as to spare the uplinks. Any of them may be empty.
std::vector<std::string> uplinks_spared(const Campaign& campaign, const Schema& schema,
                                        const Clause& clause, const Judged& judged);

}  // namespace shakedown::signoff
