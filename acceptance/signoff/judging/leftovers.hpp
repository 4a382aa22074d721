#pragma once

#include "acceptance/signoff/judging/exhibits.hpp"
#include "acceptance/signoff/judging/levels.hpp"

namespace shakedown::signoff {

// A clause's terms may pass over the very hardware that is at fault. One of these serves one
// miniapp, and finds the results that no clause has judged.
class Leftovers {
 public:
  Leftovers(const Campaign& campaign, const App& app);

  // All the results with a case's axes, and then those of them that a clause took as evidence.
  void note(std::vector<const Reading*> readings) { at_hand_ = std::move(readings); }
  void mark_judged(const Exhibits& evidence);
  // Once all clauses are heard, given a standing of each case. Empty unless a result of one's case
  // and kind misses its limit.
  std::string slower_than(const Clause& clause, const std::vector<Standing>& standings,
                          Archive& archive);
  // Likewise. Empty unless a result shows that a card lost lanes, which holds for every case.
  std::string narrow_link() const;

 private:
  struct Worst {
    std::optional<Exhibit> of_all;
    std::optional<Share> among_peers;  // that were launched alike
  };

  std::vector<bool>::reference is_judged(const Reading& reading);
  const Worst& worst_like(const Clause& clause, const Exhibit& e, Archive& archive);

  const Campaign& campaign_;
  const App& app_;
  std::vector<const Reading*> at_hand_;
  std::vector<std::vector<bool>> judged_;  // as the series have them
  std::map<std::string, Worst> worst_;     // by case, kind and statistic
};

}  // namespace shakedown::signoff
