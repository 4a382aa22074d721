#pragma once

#include <string>
#include <vector>

#include "common/contract/contract.hpp"
#include "common/run/miniapp.hpp"

namespace shakedown {

// What a run will measure.
struct Plan {
  std::vector<Case> cases;
  std::vector<std::vector<std::string>> clause_ids;  // for each case, the clauses that it answers
  std::vector<BoundClause> clauses;                  // empty without --limits
  std::vector<std::string> warnings;
};

// The axis flags' cases; with --limits, the contract's, narrowed by the flags. Throws SharedError.
Plan make_plan(const Miniapp& miniapp, const Settings& settings, const SharedFileReader& read);

}  // namespace shakedown
