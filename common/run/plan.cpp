// Which cases a run will measure, and for which clauses.
#include <fmt/format.h>

#include "common/results/csv.hpp"
#include "common/results/json.hpp"
#include "common/run/miniapp.hpp"

namespace shakedown {
namespace {

bool admits(const Selection& selection, const Case& c) {
  return std::ranges::all_of(selection, [&](const auto& flag) {
    const Value* value = c.find(flag.first);
    return value == nullptr || contains(flag.second, *value);
  });
}

// Flags only narrow a contract's cases, so one that a case has no value for would go unheeded.
void refuse_unheeded_flags(const Schema& schema, const Selection& flags, const Clause& clause,
                           const Case& c) {
  for (const auto& [name, values] : flags) {
    if (c.has(name) || !rule_holds(schema.axis(name)->only_if, c)) continue;
    throw SharedError(fmt::format(
        "--{} would change what {} measures; drop the flag, or put {} in the clause",
        replace_all(name, "_", "-"), clause.place, schema.display({{name, values[0]}})));
  }
}

int samples_needed(const Clause& clause) {
  const int for_stat = clause.stat == "p99" ? 100 : clause.stat == "p95" ? 20 : 1;
  return std::max(static_cast<int>(clause.samples), for_stat);
}

}  // namespace

Plan make_plan(const Miniapp& miniapp, const Settings& settings, const SharedFileReader& read) {
  const Schema& schema = miniapp.interface.schema;
  const std::vector<Selection> selections =
      miniapp.selections ? miniapp.selections(settings, read) : std::vector{settings.selection};
  Plan plan;
  std::unordered_map<std::string, std::size_t> positions;
  const auto add = [&](const Case& c) -> std::vector<std::string>& {
    const auto [entry, fresh] = positions.emplace(c.str(), plan.cases.size());
    if (fresh) {
      if (plan.cases.size() == most_cases)
        throw SharedError(fmt::format("that is more than {} cases; ask for fewer", most_cases));
      plan.cases.push_back(c);
      plan.clause_ids.emplace_back();
    }
    return plan.clause_ids[entry->second];
  };

  if (settings.limits_path.empty()) {
    for (const Selection& selection : selections) {
      for (const Case& c : expand_cases(schema, selection)) add(c);
    }
    return plan;
  }

  const Contract contract =
      parse_contract(read(settings.limits_path, most_contract_bytes), settings.limits_path);
  plan.warnings = contract.warnings;
  plan.doubt = contract.doubt;
  plan.clauses = bind_clauses(contract, schema);
  if (plan.clauses.empty())
    throw SharedError(fmt::format("{} has no clause for {}", settings.limits_path, schema.name));
  for (const auto& [clause, cases, filters, warnings] : plan.clauses) {  // also those not asked for
    for (const Case& c : cases)
      plan.least_samples[c.str()] = std::max(plan.least_samples[c.str()], samples_needed(clause));
  }
  const std::vector<std::string>& ids = settings.clause_ids;
  const auto unasked = [&](const auto& b) { return !contains(ids, lower(printable(b.clause.id))); };
  if (!ids.empty()) std::erase_if(plan.clauses, unasked);
  if (plan.clauses.size() < ids.size()) throw SharedError("--clause: this miniapp has no such id");
  for (const BoundClause& bound : plan.clauses) {
    std::size_t left_out = bound.cases.size();
    for (const Case& c : bound.cases) {
      const auto admits_case = [&](const Selection& selection) { return admits(selection, c); };
      if (std::ranges::none_of(selections, admits_case)) continue;
      refuse_unheeded_flags(schema, settings.selection, bound.clause, c);
      add(c).push_back(bound.clause.id);
      --left_out;
    }
    if (left_out > 0) {
      plan.warnings.push_back(
          fmt::format("the flags leave out {} of the {} cases of {}, so this run cannot pass it",
                      left_out, bound.cases.size(), bound.clause.id));
    }
    if (!bound.clause.doubt.empty()) plan.warnings.push_back(bound.clause.doubt_warning());
    plan.warnings.insert(plan.warnings.end(), bound.warnings.begin(), bound.warnings.end());
  }
  return plan;
}

std::string render_plan(const Schema& schema, const Plan& plan, Format format) {
  const std::vector<std::string> axes = schema.axis_names();
  std::string text = format == Format::csv ? join(axes, ",") + ",clauses\n" : "";
  for (std::size_t i = 0; i < plan.cases.size(); ++i) {
    const std::string ids = join(plan.clause_ids[i], " ");
    if (format == Format::json) {
      text += planned_case_json(plan.cases[i], plan.clause_ids[i]);
    } else if (format == Format::csv) {
      text += csv_cells(axes, plan.cases[i]) + csv_cell(ids) + '\n';
    } else {
      text += printable(schema.display(plan.cases[i]) + (ids.empty() ? "" : "  -> " + ids)) + '\n';
    }
  }
  if (format != Format::table) return text;
  return text + counted(plan.cases.size(), "case") + "; nothing was measured\n";
}

}  // namespace shakedown
