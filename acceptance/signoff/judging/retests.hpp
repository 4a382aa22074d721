#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"

namespace shakedown::signoff {

// The parts that gave a wrong answer before a repair, and no right one since in that case and
// under that load, whatever the contract says.
std::vector<std::string> wrong_answers_not_retested(const Campaign& campaign);

}  // namespace shakedown::signoff
