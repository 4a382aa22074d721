#pragma once

#include "acceptance/signoff/report/charts.hpp"

namespace shakedown::signoff {

// For a clause with a duration: its worst case against time.
void add_soak(const Topic& topic, std::vector<Chart>& charts);

}  // namespace shakedown::signoff
