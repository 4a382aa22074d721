// Checks a contract's clauses against a miniapp's declarations, and lists their cases.
#include <fmt/core.h>

#include "common/contract/contract.hpp"

namespace shakedown {
namespace {

constexpr std::size_t most_bound_cases = 200'000;

void check_metric(const Clause& clause, const Schema& schema) {
  const Metric* metric = schema.metric(clause.metric);
  if (metric == nullptr) {
    throw SharedError(fmt::format("{} has no metric {}; valid: {}", schema.name,
                                  in_quotes(clause.metric), join(names_in(schema.metrics), ", ")));
  }
  if (!clause.relative() && clause.unit.base != metric->unit) {
    throw SharedError(fmt::format("{} is not measured in {}; valid: {}, %", metric->name,
                                  in_quotes(clause.unit_text), unit_examples(metric->unit)));
  }
}

void check_filter(const Term& term, const Schema& schema) {
  if (const std::vector<std::string> keys = schema.keys(); !contains(keys, term.key)) {
    throw SharedError(fmt::format("{} has no such key; valid: {}", schema.name, join(keys, ", ")));
  }
  if (term.op != Op::equal) parse_real(term.value);
  if (term.key == "link" && !term_holds(term, "inter-node") && !term_holds(term, "intra-node")) {
    throw SharedError("valid: inter-node, intra-node, *");
  }
}

BoundClause bind(const Clause& clause, const Schema& schema) {
  check_metric(clause, schema);
  BoundClause bound{clause, {}, {}};
  Selection selection;
  for (const Term& term : clause.terms) {
    within("where: " + in_quotes(term.key), [&] {
      const Axis* axis = schema.axis(term.key);
      if (axis == nullptr) {
        check_filter(term, schema);
        bound.filters.push_back(term);
      } else if (term.op != Op::equal) {
        throw SharedError("an axis takes = and a value, a list or a range, to fix its cases");
      } else if (!selection.emplace(term.key, parse_axis_values(*axis, term.value)).second) {
        throw SharedError("it is given twice; use one list");
      }
    });
  }
  bound.cases = expand_cases(schema, selection);
  for (const auto& named : selection) {
    std::erase_if(bound.cases, [&](const Case& c) { return !c.has(named.first); });
  }
  // A listed value that no case has would otherwise pass without being measured.
  for (const auto& [key, values] : selection) {
    std::set<std::string> covered;
    for (const Case& c : bound.cases) covered.insert(c.text(key));
    for (const Value& value : values) {
      if (covered.contains(value.text())) continue;
      throw SharedError(fmt::format("where: no case has {} together with the other terms",
                                    printable(schema.display({{key, value}}))));
    }
  }
  return bound;
}

}  // namespace

std::vector<BoundClause> bind_clauses(const Contract& contract, const Schema& schema) {
  std::vector<BoundClause> bound;
  std::size_t cases = 0;
  for (const Clause& clause : contract.clauses) {
    if (clause.miniapp != schema.name) continue;
    within(clause.place, [&] {
      cases += bound.emplace_back(bind(clause, schema)).cases.size();
      if (cases > most_bound_cases) {
        throw SharedError(
            fmt::format("the clauses so far cover more than {} cases in all", most_bound_cases));
      }
    });
  }
  return bound;
}

std::string direction_warning(const Clause& clause, const Schema& schema) {
  if (is_floor(clause) == (schema.metric(clause.metric)->better == Better::higher)) return {};
  return fmt::format("{}: with {}, a slower {} passes and a faster one fails", clause.place,
                     op_text(clause.op), clause.metric);
}

bool term_holds(const Term& term, const Value& value) {
  if (term.op == Op::equal)
    return term.value == value.text() || glob_matches(term.value, value.text());
  return value.is_number() && compare(value.number(), term.op, parse_real(term.value));
}

}  // namespace shakedown
