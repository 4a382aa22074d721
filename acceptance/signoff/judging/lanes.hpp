#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"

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
  using Copies =
      std::set<std::tuple<Id, std::string, std::string>>;  // on a host, from card to card
  using Ways = std::set<std::pair<Id, Id>>;                // from a host, to a host

  std::string missing_rail(const Case& wanted, const Exhibits& evidence);
  std::string rebound_nic(const Exhibits& evidence) const;
  std::string missing_way(const Case& wanted, const Exhibits& evidence);
  std::string one_way_within_node(const Case& wanted, const Exhibits& evidence);
  std::string missing_way_on(const std::string& axes, const Exhibits& evidence);

  const Hosts& hosts_;
  const Clause& clause_;
  const std::set<Id>* named_;
  std::map<std::string, std::set<std::string>> lanes_;  // of the first direction, by other axes
  std::set<std::string> rails_;                         // of the first case
  std::map<std::tuple<std::string, Id, Id>, std::map<Id, Exhibit>>
      launches_by_way_;                          // and other axes
  std::map<std::string, Ways> first_direction_;  // by the case's other axes, and the lane
  std::map<std::string, Copies> first_copies_;   // by the other axes
};

}  // namespace shakedown::signoff
