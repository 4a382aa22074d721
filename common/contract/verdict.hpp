#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "common/contract/contract.hpp"
#include "common/results/record.hpp"

namespace shakedown {

// Finds the clauses that a result answers. It is the one definition of that, for a launch and
// for a campaign alike.
class ClauseIndex {
 public:
  struct Match {
    std::size_t clause;      // in clauses()
    std::size_t case_index;  // in that clause's cases
  };

  ClauseIndex(const Schema& schema, std::vector<BoundClause> clauses);
  const std::vector<BoundClause>& clauses() const { return clauses_; }
  std::vector<Match> matches(const Result& result) const;

 private:
  std::vector<std::string> axis_names_;
  std::vector<BoundClause> clauses_;
  std::unordered_map<std::string, std::vector<Match>> by_case_;
};

// Percent of the limit by which `measured` meets it; negative when it misses.
double margin_percent(const Clause& clause, double measured);

// One launch's verdicts. It keeps a tally per clause, not the results.
class LaunchJudge {
 public:
  LaunchJudge(const Schema& schema, std::vector<BoundClause> clauses);
  ~LaunchJudge();
  void add(const Result& result);
  std::vector<Verdict> verdicts(const std::vector<std::string>& hosts) const;

 private:
  struct Tally;
  Schema schema_;
  ClauseIndex index_;
  std::vector<Tally> tallies_;
};

// A subject without its rank numbers, and a pair in either order, as text: what `subjects` counts.
std::string subject_identity(const Schema& schema, const Fields& subject);

// PASS, FAIL, INCOMPLETE or VERIFIED, by the verdicts alone; VERIFIED if there are none.
Outcome outcome_of(const std::vector<Verdict>& verdicts);

// A verdict and its evidence, for a terminal: a line or a few.
std::string render_verdict(const Schema& schema, const Clause& clause, const Verdict& verdict);

}  // namespace shakedown
