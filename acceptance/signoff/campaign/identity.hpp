#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"
#include "acceptance/signoff/campaign/roster.hpp"

namespace shakedown::signoff {

struct Identities {
  Hosts hosts;
  std::vector<Id> of_spelling;
  std::map<std::string, std::set<Id>> domains = {};  // of the members that the roster gives none
};

// Works out which of the results' `spellings` are one host, whatever their order. The members are
// the roster's hosts, in its order and spelling; without a roster, they are those in `ran`.
Identities identify_hosts(const Roster& roster, const Names& spellings, const std::set<Id>& ran);

// Whether a name could be any node's.
bool is_anonymous(const std::string& host);

}  // namespace shakedown::signoff
