#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"

namespace shakedown::signoff {

// A clause passes over runs with fewer ranks or samples than it asks, as of a node that has lost
// cores. A subject that misses the limit there would hardly meet it in the whole test.
class LighterRuns {
 public:
  LighterRuns(const Schema& schema, const Clause& clause) : schema_(schema), clause_(clause) {}

  // All the results with a case's axes, before it is heard.
  void note(const std::vector<const Reading*>& readings, const Exhibits& exhibits);
  std::string debt_in(const Exhibits& evidence) const;

 private:
  const Schema& schema_;
  const Clause& clause_;
  Exhibits candidates_;
};

}  // namespace shakedown::signoff
