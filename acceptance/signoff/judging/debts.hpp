#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"

namespace shakedown::signoff {

// What only shows when runs are laid side by side; one of these serves one clause, as
// Machine::debt_in. Each exhibit's run must be one of the campaign's.
class Debts {
 public:
  explicit Debts(const Hosts& hosts) : hosts_(hosts) {}

  std::string operator()(const Case& wanted, const std::vector<Exhibit>& evidence);

 private:
  using Ways = std::set<std::pair<Id, Id>>;  // from a host, to a host

  std::string odd_mount(const std::vector<Exhibit>& evidence) const;
  std::string missing_rail(const Case& wanted, const std::vector<Exhibit>& evidence) const;
  std::string missing_way(const Case& wanted, const std::vector<Exhibit>& evidence);

  const Hosts& hosts_;
  std::map<std::string, Ways> first_direction_;  // by the case's other axes
};

}  // namespace shakedown::signoff
