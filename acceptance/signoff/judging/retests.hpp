#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"
#include "acceptance/signoff/campaign/history.hpp"

// What repairs leave open, whatever the contract says.
namespace shakedown::signoff {

// Signs that results stand which a repair has outdated.
std::vector<std::string> doubts_about_repairs(const History& history, const Campaign& campaign);

// The parts that gave a wrong answer before a repair, and no right one since in that case and
// under that load.
std::vector<std::string> wrong_answers_not_retested(const Campaign& campaign);

}  // namespace shakedown::signoff
