#pragma once

#include <string>
#include <vector>

#include "acceptance/signoff/campaign/campaign.hpp"

namespace shakedown::signoff {

// The results of the runs that made the same declarations.
struct Version {
  App app;
  std::string file;  // one of them, for messages
};

// One miniapp's results in the terms of its newest version, with each series yet to be sorted.
// Throws SharedError with the cause if two versions conflict.
App merge_versions(std::vector<Version> versions);

}  // namespace shakedown::signoff
