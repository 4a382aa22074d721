#pragma once

#include "acceptance/signoff/judging/votes.hpp"

// Clauses with a duration. Both of these are empty for any other.
namespace shakedown::signoff {

// Whether each subject, and each client of a file system, has held the limit for that long.
std::string debt_of_soak(const Hosts& hosts, const Schema& schema, const Clause& clause,
                         const Exhibits& evidence, const Misses& misses);

// Empty unless a soak broke off and began anew, as it does where a node stalls, or was mostly idle.
std::string doubt_about_soak(const Clause& clause, const Exhibits& evidence);

}  // namespace shakedown::signoff
