#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"
#include "acceptance/signoff/judging/stretches.hpp"

namespace shakedown::signoff {

// Whether one clause's pairs were measured on every rail, NIC or GPU, and in both directions.
class Lanes {
 public:
  // `named` is null for a clause about all hosts.
  Lanes(const Hosts& hosts, const Clause& clause, const std::set<Id>* named)
      : hosts_(hosts), clause_(clause), named_(named) {}

  // For each of the clause's cases in turn.
  std::string debt_in(const Case& wanted, const Exhibits& evidence, const Exhibits& set_aside);

 private:
  using Way = std::pair<HostPart, HostPart>;  // from a host, or a card within one, to another
  using Ways = std::set<Way>;

  std::string missing_rail(const Case& wanted, const Exhibits& evidence);
  std::string rebound_nic(const Exhibits& evidence) const;
  std::string missing_way(const Case& wanted, const Exhibits& evidence);
  std::string missing_way_on(const std::string& axes, const Exhibits& evidence);

  const Hosts& hosts_;
  const Clause& clause_;
  const std::set<Id>* named_;
  std::map<std::string, std::set<std::string>> lanes_;  // of the first direction, by other axes
  std::set<std::string> rails_;                         // of the first case
  std::map<std::pair<std::string, Way>, std::map<Id, Exhibit>> launches_by_way_;  // and other axes
  std::map<std::string, Ways> first_direction_;  // by the case's other axes, and the lane
};

// Empty unless a pair's data went the same way under both values of `direction`, and never the
// other. A clause with both owes that way; two clauses with one each do not.
std::string same_way_twice(const Campaign& campaign);

}  // namespace shakedown::signoff
