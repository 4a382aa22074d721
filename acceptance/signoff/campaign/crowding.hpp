#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"

namespace shakedown::signoff {

using Cpus = std::set<std::string>;
// Empty if its results name none.
Cpus cpus_of(const Run& run);

// A task cannot see that another was given the same CPUs, as on a node whose other cores are fenced
// off. This labels their results oversubscribed, and lists the node among the dropouts.
void label_crowded_tasks(Campaign& campaign);

}  // namespace shakedown::signoff
