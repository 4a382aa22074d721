#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"

// The customer's own columns are printed beside a verdict, as if they had been met.
namespace shakedown::signoff {

// One result of each standing, in all of a clause's cases.
using Judged = std::vector<std::reference_wrapper<const Exhibit>>;

// Empty unless a column such as "GPUs" or "Node count" has more than one case's evidence does.
std::string short_of_noted_count(const Clause& clause, const Exhibits& evidence);

// Empty unless columns such as "Thin nodes" and "Fat nodes" add up to more than was judged.
std::string counts_not_added(const Clause& clause, const Judged& judged);

// Empty unless a column looks like a term or a limit, or names a label of the results.
std::string note_as_demand(const Clause& clause, const Schema& schema, const Hosts& hosts,
                           const Judged& judged);

// Empty unless a row above the header is written as a setting, such as "launches: 5", or counts
// more nodes than there are `hosts`.
std::string title_as_demand(const Contract& contract, std::size_t hosts);

}  // namespace shakedown::signoff
