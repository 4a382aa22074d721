#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"

// Which runs were started together.
namespace shakedown::signoff {

// Sets each run's `launch`, in order of starting.
void number_launches(std::vector<Run>& runs);

}  // namespace shakedown::signoff
