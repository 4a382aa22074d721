#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "acceptance/signoff/campaign/figures.hpp"
#include "acceptance/signoff/judging/blame.hpp"
#include "acceptance/signoff/plan/planner.hpp"
#include "common/contract/contract.hpp"

namespace shakedown::signoff {

// What a campaign shows about one clause.
struct Finding {
  Clause clause;
  Verdict verdict;
  const App* app = nullptr;  // null if its miniapp left no results
  Measure measure = {};
  std::size_t subjects = 0, launches = 0;       // the fewest in any case, and of any subject
  std::string hardware = {};                    // that its figures are of, in words
  std::string disagreement = {};                // between launches, about the verdict
  std::set<Id> untested = {}, unfinished = {};  // as in Judgement
  std::vector<std::string> warnings = {};
  std::optional<std::set<Id>> named = {};  // the hosts that it is about, unless that is all
  std::map<Id, double> limits = {};        // for each series that answers it, in the metric's unit

  // These three are of the case that holds the measured figure.
  std::vector<Figure> figures = {};
  Spread spread = {};
  Id worst_series = 0;

  const std::set<Id>* hosts() const { return named ? &*named : nullptr; }
};

// The ruling on each clause, and what the reports tell about it, in the contract's order. Throws
// SharedError for a mistake in a clause. A `planner` hears what each is still owed.
std::vector<Finding> judge(const Contract& contract, const Campaign& campaign, Inquest& inquest,
                           const History& history = {}, Planner* planner = nullptr);

}  // namespace shakedown::signoff
