#pragma once

#include "acceptance/signoff/report/charts.hpp"

namespace shakedown::signoff {

// Nodes are in order of their switches. Colours are against the limit, if the topic has one.
Chart heat_map(const Topic& topic, const std::vector<Figure>& pairs);

}  // namespace shakedown::signoff
