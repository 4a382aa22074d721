#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"

namespace shakedown::signoff {

// What only shows when runs are laid side by side; one of these serves one clause, as
// Machine::debt_in. Each exhibit's run must be one of the campaign's.
class Debts {
 public:
  Debts(const Campaign& campaign, const App& app, const Clause& clause, const std::set<Id>* named);

  // All the results with a case's axes, before it is heard.
  void note(const std::vector<const Reading*>& readings);
  std::string operator()(const Case& wanted, const Exhibits& evidence, const Exhibits& set_aside);

 private:
  using Ways = std::set<std::pair<Id, Id>>;  // from a host, to a host

  std::string too_brief(const std::vector<Exhibit>& evidence) const;
  std::string pieced_together(const Case& wanted, const std::vector<Exhibit>& evidence) const;
  std::string odd_mount(const std::vector<Exhibit>& evidence) const;
  std::string on_any_node(const std::string& path, const std::vector<Id>& hosts) const;
  std::string fallen_through(const std::vector<Exhibit>& evidence) const;
  std::string missing_mount(const std::vector<Exhibit>& evidence) const;
  std::string cards_unmeasured(const std::vector<Exhibit>& evidence) const;
  std::size_t cards_on(Id host, const std::string& model) const;
  std::string cards_counted_twice(const std::vector<Exhibit>& evidence) const;
  std::string missing_rail(const Case& wanted, const std::vector<Exhibit>& evidence);
  std::string missing_way(const Case& wanted, const std::vector<Exhibit>& evidence);
  std::string missing_way_on(const std::string& axes, const std::vector<Exhibit>& evidence);

  const Campaign& campaign_;
  const Hosts& hosts_;
  const App& app_;
  const Clause& clause_;
  std::string unplaced_;          // why results may be passed over that the clause is about
  std::set<std::string> mounts_;  // of any result, though it be void or set aside
  std::map<std::string, std::set<std::string>> lanes_;  // of the first direction, by other axes
  std::set<std::string> rails_;                         // of the first case
  std::map<std::tuple<std::string, Id, Id>, std::set<Id>> launches_by_way_;  // and other axes
  std::map<std::string, Ways> first_direction_;  // by the case's other axes, and the lane
};

}  // namespace shakedown::signoff
