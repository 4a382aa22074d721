#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"

namespace shakedown::signoff {

// Where a run of nc4_parallel_io was told to write. Empty if its record does not show that.
std::string folder_of(const RunRecord& run);

// A run that died before its first result leaves nothing to be owed after its node's repair, so the
// launch itself is: in its folder, and with as many ranks and threads. Until then, it is damage.
void owe_dead_runs(Campaign& campaign);

}  // namespace shakedown::signoff
