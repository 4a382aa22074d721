#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/arguments/axis.hpp"
#include "common/arguments/units.hpp"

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
bool is_floor(const Clause& clause);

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

}  // namespace shakedown
