#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"
#include "acceptance/signoff/judging/stretches.hpp"

namespace shakedown::signoff {

using Vote = std::tuple<Id, Id, Id>;  // a series, a subject and a launch
inline Vote vote_of(const Exhibit& e) { return {e.series, e.identity, e.run->launch}; }
using Misses = std::set<Vote>;

// Of each subject's ranks, in each launch.
std::map<Vote, double> worst_figures(const Clause& clause, const Exhibits& evidence);

// The launches in which any rank missed the limit. For a percentage, the median launch under a load
// stands in for the reference.
Misses misses_in(const Clause& clause, const Exhibits& evidence);
std::size_t count_misses(const Trail& trail, const Launches& launches, const Misses& misses);

// A clause on a cv, as a limit in % that a launch misses if it is slower than the median one by
// more than that cv. Any other clause is returned as it is.
Clause on_single_launches(Clause clause, const Schema& schema);

// The task that a step's end cut off is the slowest of its node. So the others' figures may fail
// the node, but are dropped where they would speak for it.
void drop_partial_launches(const Schema& schema, const Clause& clause, Exhibits& exhibits);

// The fewest launches that any subject has under one load, and its last result, if there is one.
std::pair<std::size_t, const Exhibit*> least_launched(const Exhibits& evidence);
// Its case and its subject.
std::string describe_trail(const Hosts& hosts, const Schema& schema, const Exhibit& e);
// How to go on from a subject's last result, which has too few launches. The heaviest load is no
// spot check.
std::string advice_on_spot_check(const Exhibits& evidence, const Exhibit& last,
                                 std::size_t launches);

// Whether each subject of a case met the limit in enough of its launches, and for long enough.
std::string debt_of_launches(const Hosts& hosts, const Schema& schema, const Clause& clause,
                             const Exhibits& evidence, const Misses& misses);

// The subjects that have all their launches, and need one more to settle whether they pass.
std::set<Trail> undecided_in(const Clause& clause, const Exhibits& evidence);

// Each card outvotes its own misses. Empty unless, in most of a host's launches, one card or
// another missed the limit.
std::string cards_in_turn(const Hosts& hosts, const Clause& clause, const Exhibits& evidence,
                          const Misses& misses);

}  // namespace shakedown::signoff
