#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "acceptance/signoff/campaign/campaign.hpp"

namespace shakedown::signoff {

// Where to send the technician. Hosts are numbers in Campaign::hosts.
struct Blame {
  using Charges = std::map<std::string, std::string>;  // "fails NET-1", and its evidence
  std::map<Id, Charges> nodes;
  // Pairs at fault, where neither end is shown to be the cause; the first charge against each.
  std::map<std::pair<Id, Id>, std::string> links;
};

// How one subject fared in one case.
struct Trial {
  const std::vector<Id>* hosts;
  bool failed;
};

// A host answers for what it fails alone. For pairs it answers only if it fails with most of its
// partners, and at least two of those are cleared by their other pairs.
// `evidence` describes the trial at a position.
void assign_blame(const std::vector<Trial>& trials, const std::string& charge,
                  const std::function<std::string(std::size_t)>& evidence, Blame& blame);

// Adds the miniapps' suspects and wrong answers, then drops the links that a node explains.
void complete_blame(const Campaign& campaign, Blame& blame);

}  // namespace shakedown::signoff
