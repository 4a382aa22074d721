#pragma once

#include "acceptance/signoff/judging/survey.hpp"

namespace shakedown::signoff {

// The hosts that are shown to be the cause of their misses, each with the evidence. That takes two
// partners that do well with others and, where the host's leaf is known, other hosts on that leaf
// that do well on paths as long.
std::map<Id, std::string> nodes_at_fault(const Survey& survey, const Fabric& fabric);

}  // namespace shakedown::signoff
