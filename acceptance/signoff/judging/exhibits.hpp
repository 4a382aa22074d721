#pragma once

#include "acceptance/signoff/campaign/figures.hpp"

namespace shakedown::signoff {

// Finds the results of one miniapp that may answer a clause, and hands them to the ruling.
class Archive {
 public:
  Archive(const Campaign& campaign, const App& app);

  // Those with the axes of `wanted`, in the order of their series. With `hosts`, only those that
  // involve one of them, so that a clause for each node costs no more than one for all.
  std::vector<const Reading*> readings(const Case& wanted, const std::set<Id>* hosts);
  std::vector<Exhibit> exhibits(const std::vector<const Reading*>& readings,
                                const Clause& clause) const;

 private:
  const Campaign& campaign_;
  const App& app_;
  std::unordered_map<std::string, std::vector<Id>> series_by_axes_;
  std::map<Id, std::unordered_multimap<Id, const Reading*>>
      by_host_;  // by series, when first asked
  // By run. Launches are pooled only where these agree, lest some outvote those of other hardware.
  std::vector<Id> clusters_, host_sets_, loners_;
  std::vector<bool> anonymous_;  // by host
};

}  // namespace shakedown::signoff
