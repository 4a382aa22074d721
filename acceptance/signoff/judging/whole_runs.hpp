#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"

// Figures that depend on all the pairs that ran at once: aggregates, far pairs, and samples.
namespace shakedown::signoff {

// Far pairs load the top of the fabric only if they all run at once.
bool needs_one_run(const Clause& clause, const Case& wanted);
// Rounds that are drawn rack by rack never leave a rack.
bool samples_all_hosts(const Clause& clause, const Case& wanted);

// A run of one pair has no aggregate, and owes none once a larger run has had its hosts.
void drop_lone_pairs(const Clause& clause, Exhibits& exhibits);

std::string debt_of_whole_runs(const Clause& clause, const Case& wanted, const Exhibits& evidence,
                               const Exhibits& set_aside);

}  // namespace shakedown::signoff
