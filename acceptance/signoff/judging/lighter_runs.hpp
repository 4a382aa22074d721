#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"

namespace shakedown::signoff {

// A clause that fixes the load passes over lighter runs, as of a node that has lost cores. A pair
// or a device that misses the limit there would hardly meet it under the whole load.
class LighterRuns {
 public:
  explicit LighterRuns(const Clause& clause) : clause_(clause) {}

  // All the results with a case's axes, before it is heard.
  void note(const Exhibits& exhibits);
  std::string debt_in(const Exhibits& evidence) const;

 private:
  const Clause& clause_;
  Exhibits candidates_;
};

}  // namespace shakedown::signoff
