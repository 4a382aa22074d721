#pragma once

#include "common/arguments/units.hpp"
#include "common/results/record.hpp"

// A contract: reading it (contract.cpp), and binding it to a miniapp's cases (binding.cpp).
namespace shakedown {

enum class Op { at_most, below, at_least, above, equal };
std::string op_text(Op op);  // "<="
inline bool compare(double left, Op op, double right) {
  if (op == Op::at_most) return left <= right;
  if (op == Op::below) return left < right;
  if (op == Op::at_least) return left >= right;
  return op == Op::above ? left > right : left == right;
}

// One term of `where`: size=8, device=*H100*, nodes>=16.
struct Term {
  std::string key;
  Op op = Op::equal;
  std::string value;

  bool names_switches() const { return key == "switch" || key == "peer_switch"; }
  bool names_hosts() const {
    return op == Op::equal && (key == "host" || key == "peer" || names_switches());
  }
  bool holds(const Value& found) const;
};
std::vector<Term> parse_terms(std::string_view where);

// How a subject's launches make one figure.
enum class Across { median, mean, worst, cv };
inline const Choices<Across> ways_across = {{"median", Across::median},
                                            {"mean", Across::mean},
                                            {"worst", Across::worst},
                                            {"cv", Across::cv}};

// One row of the contract, as far as it can be understood without its miniapp.
struct Clause {
  std::string place;  // "contract.csv, line 3 (NET-1)", for messages
  std::string id, miniapp, where, metric, stat;
  std::vector<Term> terms;
  Op op = Op::at_least;
  double limit = 0;  // in unit.base
  Unit unit;
  std::string unit_text;
  Across across = Across::median;
  std::uint64_t launches = 1, subjects = 1, samples = 1, ranks_per_node = 0;  // 0 for any
  double duration_seconds = 0;
  std::vector<std::string> forbid, allow;
  Fields notes;             // the customer's own columns
  std::string after_where;  // the note that an unquoted comma in `where` would run into
  std::string doubt;        // why it cannot mean what its author wanted; it is then NOT TESTED

  bool names(std::string_view key) const { return std::ranges::count(terms, key, &Term::key) > 0; }
  bool relative() const { return unit.base == "%" && across != Across::cv; }
  // Whether the metric is of all the pairs of a run together.
  bool is_aggregate() const { return metric.starts_with("aggregate_"); }
  // Whether a figure must be above the limit.
  bool is_floor() const { return op == Op::at_least || op == Op::above; }
  std::string doubt_warning() const { return place + " will be NOT TESTED: " + doubt; }
  bool met_by(double figure) const { return compare(figure, op, limit); }
};

struct Contract {
  std::vector<std::string> titles, warnings;  // the first are the rows above the header
  std::vector<Clause> clauses;
  std::string doubt;  // why none of them can pass: another may have been lost
};

// Only so that a misspelt name is caught by whichever program reads the contract first.
inline constexpr std::string_view miniapp_names =
    "mpi_pingpong, pgas_gather, nc4_parallel_io, kokkos_umap, ocl_uncoalesced";
inline constexpr std::string_view optional_columns =
    "launches, subjects, across, samples, ranks_per_node, duration, forbid, allow";
inline constexpr std::size_t most_contract_bytes = 10'000'000;
inline constexpr std::size_t most_clauses = 10'000;

// Throws SharedError with the line, the cause and what would be valid.
Contract parse_contract(std::string_view bytes, const std::string& file_name);

// A clause checked against its miniapp's declarations, which may add a doubt.
struct BoundClause {
  Clause clause;
  std::vector<Case> cases = {};    // axes only; never empty
  std::vector<Term> filters = {};  // the terms over observed and subject keys
  std::vector<std::string> warnings = {};

  std::string filters_text() const {  // " nodes>=16 host=gpu*"
    std::string text;
    for (const Term& term : filters) text += ' ' + term.key + op_text(term.op) + term.value;
    return text;
  }
};

// The clauses that name `schema`'s miniapp. Throws SharedError like parse_contract.
std::vector<BoundClause> bind_clauses(const Contract& contract, const Schema& schema);

}  // namespace shakedown
