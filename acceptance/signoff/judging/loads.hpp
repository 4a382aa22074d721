#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"

namespace shakedown::signoff {

// The labels of the flags that sized its samples; empty for the defaults.
std::string budget_of(const Exhibit& e);

// Sets Exhibit::load in all the results of one case.
void number_loads(Exhibits& exhibits, const Clause& clause);

// The hosts that have had a lighter test than others, in one case of a clause.
struct Underload {
  std::uint64_t ranks_per_node = 0;  // that all are to have; 0 for any
  std::set<Id> hosts = {};
  std::string reason = {};  // empty if there are none
};

// Fewer ranks leave sockets and NICs out, and have more of a node to themselves. One of these
// serves all the clauses of a miniapp. Each exhibit's run must be one of the campaign's.
class Loads {
 public:
  Loads(const Hosts& hosts, const std::vector<BoundClause>& clauses);

  // `named` is the clause's hosts, unless that is all.
  Underload operator()(const Clause& clause, const std::set<Id>* named, const Case& wanted,
                       const Exhibits& evidence) const;

 private:
  Underload among(const Clause& clause, const std::set<Id>* named, const Case& wanted,
                  const Exhibits& evidence) const;

  const Hosts& hosts_;
  // The cases and ranks_per_node that a clause asks of some hosts only.
  std::set<std::pair<std::string, std::uint64_t>> special_;
};

}  // namespace shakedown::signoff
