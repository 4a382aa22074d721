#pragma once

#include "acceptance/signoff/judging/notes.hpp"

namespace shakedown::signoff {

// Signs that a clause which passed has tested less than its words suggest. Any may be empty.
std::vector<std::string> gaps_in_coverage(const Hosts& hosts, const App& app, const Clause& clause,
                                          const Judged& judged);

}  // namespace shakedown::signoff
