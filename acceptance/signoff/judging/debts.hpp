#pragma once

#include "acceptance/signoff/campaign/history.hpp"
#include "acceptance/signoff/judging/fallbacks.hpp"
#include "acceptance/signoff/judging/lanes.hpp"
#include "acceptance/signoff/judging/lighter_runs.hpp"
#include "acceptance/signoff/judging/mounts.hpp"
#include "acceptance/signoff/judging/references.hpp"
#include "acceptance/signoff/judging/voids.hpp"

namespace shakedown::signoff {

// What only shows when runs are laid side by side; one of these serves one clause, as
// Machine::debt_in. Each exhibit's run must be one of the campaign's.
class Debts {
 public:
  Debts(const Campaign& campaign, const History& history, const App& app, const Clause& clause,
        const std::set<Id>* named);

  // All the results with a case's axes, before it is heard.
  void note(const std::vector<const Reading*>& readings, const Exhibits& exhibits);
  // `lasting` is the evidence without its interim runs.
  std::string operator()(const Case& wanted, const Exhibits& evidence, const Exhibits& lasting,
                         const Exhibits& set_aside);
  // Of all the cases so far: why a pass would deserve a look. Any of them may be empty.
  std::vector<std::string> signs() const {
    return {references_.sign(), voids_.sign(), left_out_, of_mounts_, former_miss_,
            of_soak_,           dip_,          uplink_,   card_,      in_turn_};
  }
  std::string origin_of_label() const { return voids_.origin(); }
  std::size_t fewest_launches() const { return fewest_launches_.value_or(0); }

 private:
  const Campaign& campaign_;
  const History& history_;
  const Hosts& hosts_;
  const App& app_;
  const Clause& clause_;
  const std::set<Id>* named_;
  std::string left_out_;     // the hosts that the clause may mean, and does not name
  std::string of_mounts_;    // why the file system may not be the one that is meant
  std::string former_miss_;  // that a repair may not have mended
  std::string of_soak_;      // why it may have been none
  std::string dip_;          // in a last launch
  std::string uplink_;       // that never had its load
  std::string card_;         // that the clause names, and a host never used
  std::string in_turn_;      // a host whose cards missed the limit by turns
  std::string unplaced_;     // why results may be passed over that the clause is about
  std::optional<std::size_t> fewest_launches_;
  Fallbacks fallbacks_{hosts_, clause_};
  Mounts mounts_{hosts_};
  Lanes lanes_;
  References references_{clause_};
  Voids voids_{clause_};
  LighterRuns lighter_runs_{app_.schema, clause_};
};

}  // namespace shakedown::signoff
