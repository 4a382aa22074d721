#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"
#include "acceptance/signoff/campaign/history.hpp"

namespace shakedown::signoff {

// With one partner in each case, no case shows which end is at fault. One of these gathers the
// failed pairs that repairs have set aside, over all clauses and miniapps.
class CommonEnds {
 public:
  CommonEnds(const Hosts& hosts, const History& history) : hosts_(hosts), history_(history) {}

  // Of one case.
  void add(const Clause& clause, const Exhibits& evidence, Exhibits set_aside);
  // Empty unless a node that was never repaired failed with several that had no other fault.
  std::string sign() const;

 private:
  const Hosts& hosts_;
  const History& history_;
  std::map<Id, std::set<Id>> failed_with_;
  std::set<Id> unrepaired_;
};

}  // namespace shakedown::signoff
