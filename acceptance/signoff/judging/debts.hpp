#pragma once

#include "acceptance/signoff/judging/lanes.hpp"
#include "acceptance/signoff/judging/mounts.hpp"
#include "acceptance/signoff/judging/references.hpp"

namespace shakedown::signoff {

// What only shows when runs are laid side by side; one of these serves one clause, as
// Machine::debt_in. Each exhibit's run must be one of the campaign's.
class Debts {
 public:
  Debts(const Campaign& campaign, const App& app, const Clause& clause, const std::set<Id>* named);

  // All the results with a case's axes, before it is heard.
  void note(const std::vector<const Reading*>& readings);
  std::string operator()(const Case& wanted, const Exhibits& evidence, const Exhibits& set_aside);
  // Of all the cases so far: why a pass would deserve a look. Empty if it would not.
  const std::string& sign() const { return references_.sign(); }

 private:
  void note_last_fits(const std::vector<const Reading*>& readings);
  std::string fell_out(const Exhibits& evidence) const;
  std::string rearranged(const Exhibits& evidence, const Exhibits& set_aside) const;
  std::string too_brief(const Exhibits& evidence) const;
  std::string pieced_together(const Case& wanted, const Exhibits& evidence) const;
  std::string part_of_aggregate(const Exhibits& evidence) const;

  const Campaign& campaign_;
  const Hosts& hosts_;
  const App& app_;
  const Clause& clause_;
  std::string unplaced_;  // why results may be passed over that the clause is about
  // By host and its number of tasks: its last launch, and whether that met the terms on threads.
  std::map<std::pair<Id, int>, std::pair<Id, bool>> last_fits_;
  Mounts mounts_{hosts_};
  Lanes lanes_{hosts_, clause_};
  References references_{clause_};
};

}  // namespace shakedown::signoff
