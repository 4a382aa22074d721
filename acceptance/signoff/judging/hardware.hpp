#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"

namespace shakedown::signoff {

// What a clause's figures are of, and how it was driven: "8 hosts; lustre at /scratch; 4 ranks on a
// node, 8 hosts in a run". No rule can notice that all nodes alike are not what was bought; the
// buyer can. Empty if there are no figures.
std::string describe_hardware(const std::vector<std::vector<Standing>>& cases);

}  // namespace shakedown::signoff
