#pragma once

#include <set>
#include <vector>

#include "acceptance/signoff/report/charts.hpp"

namespace shakedown::signoff {

// Curves against size, or against the numeric axis with most values where size does not vary.
// For a clause they are those that touch its cases, with its limit. Otherwise they are those
// that touch no series in `drawn`.
void add_curves(const Topic& topic, const std::set<Id>& drawn, std::vector<Chart>& charts);

}  // namespace shakedown::signoff
