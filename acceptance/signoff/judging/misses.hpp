#pragma once

#include "acceptance/signoff/judging/exhibits.hpp"
#include "acceptance/signoff/judging/judge.hpp"

// Which of a clause's misses are held against the hardware that they were measured on.
namespace shakedown::signoff {

// All that have the axes of the standings' case.
std::vector<const Reading*> results_beside(const Finding& finding,
                                           const std::vector<Standing>& standings,
                                           Archive& archive);

// In the metric's unit.
double limit_for(const Clause& clause, const Standing& standing);

// Brings one case's standings before the inquest. The finding may get a warning.
void blame_misses(Finding& finding, const std::vector<Standing>& judged, Archive& archive,
                  Inquest& inquest);

}  // namespace shakedown::signoff
