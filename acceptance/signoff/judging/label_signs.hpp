#pragma once

#include "acceptance/signoff/judging/notes.hpp"

namespace shakedown::signoff {

// Labels that may flatter a pass, and forbidden ones that its cases are never given. Any may be
// empty.
std::vector<std::string> doubts_about_labels(const App& app, const Clause& clause,
                                             const Judged& judged);

}  // namespace shakedown::signoff
