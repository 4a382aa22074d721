#pragma once

#include <set>
#include <unordered_map>

#include "common/arguments/units.hpp"
#include "common/results/record.hpp"

// A contract: reading it (contract.cpp), binding it to cases (binding.cpp) and ruling on it
// (verdict.cpp).
namespace shakedown {

enum class Op { at_most, below, at_least, above, equal };
std::string op_text(Op op);  // "<="
bool compare(double left, Op op, double right);

// One term of `where`: size=8, device=*H100*, nodes>=16.
struct Term {
  std::string key;
  Op op = Op::equal;
  std::string value;
};

// One row of the contract, as far as it can be understood without its miniapp.
struct Clause {
  std::string place;  // "contract.csv, line 3 (NET-1)", for messages
  std::string id, miniapp, where, metric, stat;
  std::vector<Term> terms;
  Op op = Op::at_least;
  double limit = 0;  // in unit.base
  Unit unit;
  std::string unit_text;
  std::uint64_t launches = 1, subjects = 1;

  bool relative() const { return unit.base == "%"; }
};

// Whether a figure must be above the limit.
inline bool is_floor(const Clause& clause) {
  return clause.op == Op::at_least || clause.op == Op::above;
}

struct Contract {
  std::vector<Clause> clauses;
  std::vector<std::string> warnings;
};

inline constexpr std::size_t most_contract_bytes = 10'000'000;
inline constexpr std::size_t most_clauses = 10'000;

// Throws SharedError with the line, the cause and what would be valid.
Contract parse_contract(std::string_view bytes, const std::string& file_name);

// A clause checked against its miniapp's declarations.
struct BoundClause {
  Clause clause;
  std::vector<Case> cases;    // axes only; never empty
  std::vector<Term> filters;  // the terms over observed and subject keys
};

// The clauses that name `schema`'s miniapp. Throws SharedError like parse_contract.
std::vector<BoundClause> bind_clauses(const Contract& contract, const Schema& schema);

// Empty unless the clause rewards the slower machine.
std::string direction_warning(const Clause& clause, const Schema& schema);

// Whether a filter holds for the value of its key.
bool term_holds(const Term& term, const Value& value);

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
  void add(const Result& result);
  std::vector<Verdict> verdicts(const std::vector<std::string>& hosts) const;

 private:
  struct Tally {
    Verdict verdict;                              // the evidence so far
    std::vector<std::set<std::string>> subjects;  // by case, and no more than the clause asks for
    std::string wrong = {}, gap = {};             // the first of each
  };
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
