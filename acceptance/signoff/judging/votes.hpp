#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"
#include "acceptance/signoff/judging/stretches.hpp"

namespace shakedown::signoff {

// The fewest launches that any subject has under one load, and its last result, if there is one.
std::pair<std::size_t, const Exhibit*> least_launched(const Exhibits& evidence);
// Its case and its subject.
std::string describe_trail(const Hosts& hosts, const Schema& schema, const Exhibit& e);

// Whether each subject of a case met the limit in enough of its launches, and for long enough.
std::string debt_of_launches(const Hosts& hosts, const Schema& schema, const Clause& clause,
                             const Exhibits& evidence);

// Empty unless a miss that a repair set aside may have had another cause: it came and went, or it
// was of a whole run.
std::string miss_before_repair(const Clause& clause, Exhibits set_aside);

// Any node's repair sets aside a figure of a whole run, so one lucky launch must not take the place
// of several that missed the limit. These are the launches still owed.
using Retests = std::map<Trail, std::size_t>;
Retests unconvincing_retests(const Clause& clause, const Exhibits& evidence, Exhibits set_aside);

// The subjects that missed the limit in just half of their launches, each with its last result.
using Ties = std::map<Trail, const Exhibit*>;
Ties ties_in(const Clause& clause, const Exhibits& evidence);

}  // namespace shakedown::signoff
