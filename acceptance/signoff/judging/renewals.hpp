#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"
#include "acceptance/signoff/campaign/history.hpp"
#include "acceptance/signoff/judging/former_misses.hpp"

namespace shakedown::signoff {

// What must be measured again in one case of a clause.
struct Renewals {
  // Results that a repair set aside, and whose subjects have had no successor.
  std::vector<Exhibit> subjects;
  // Hosts of a step that was cut short, and that have had no launch since.
  std::set<Id> hosts;
  Exhibits together;  // a result of each host that must be in one launch
  Retests retests;
  std::string reason;  // empty if nothing
};

// One of these serves one clause. Each exhibit's run must be one of the campaign's.
class Renewer {
 public:
  Renewer(const Campaign& campaign, const History& history, const Clause& clause,
          const std::set<Id>* named);

  // `lasting` is the evidence without its interim runs.
  Renewals operator()(const Case& wanted, const Exhibits& evidence, const Exhibits& lasting,
                      const Exhibits& set_aside) const;

 private:
  std::string unrepaired_node(const Exhibits& evidence, const Exhibits& set_aside) const;

  const Hosts& hosts_;
  const History& history_;
  const Clause& clause_;
  const std::set<Id>* named_;
  std::map<Id, const Step*> cuts_;  // the last of each host that the clause is about
};

}  // namespace shakedown::signoff
