#pragma once

#include "acceptance/signoff/judging/survey.hpp"

namespace shakedown::signoff {

// One of these switches, or of these hosts, is at fault: each explains the same misses.
struct SwitchFault {
  std::set<Id> switches, hosts;
  std::string evidence;
};

// Takes the misses that they explain out of the survey.
std::vector<SwitchFault> switches_at_fault(Survey& survey, const Fabric& fabric);

// Where most paths of one length miss, to list them would say nothing. Takes those misses out of
// the survey, and describes them: "on every path of 5 hops".
std::vector<std::string> widespread_misses(Survey& survey, const Campaign& campaign);

}  // namespace shakedown::signoff
