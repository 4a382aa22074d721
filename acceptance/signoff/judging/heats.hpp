#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"

namespace shakedown::signoff {

// A limit in % compares figures that were each taken across launches, so a slow subject may pass on
// a day that was better for all. This compares it with its peers in each launch.
struct Laggard {
  std::string finding;       // empty if there is none
  bool is_decisive = false;  // Judged launch by launch, it would fail.
};
Laggard behind_in_its_launches(const Clause& clause, const Exhibits& evidence);

}  // namespace shakedown::signoff
