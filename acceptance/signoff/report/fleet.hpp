#pragma once

#include <vector>

#include "acceptance/signoff/report/charts.hpp"

namespace shakedown::signoff {

// For one case: the distribution of three or more subjects, and a heat map of two or more pairs.
void add_fleet_charts(const Topic& topic, Id series, const std::vector<Figure>& figures,
                      std::vector<Chart>& charts);

}  // namespace shakedown::signoff
