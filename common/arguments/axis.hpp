#pragma once

#include <map>

#include "common/base/fields.hpp"

namespace shakedown {

enum class AxisKind {
  choice,  // one of `choices`
  bytes,   // these three take a value, a list, FIRST:LAST (doubling) or FIRST:LAST:STEP
  count,
  real,
  shape,  // a list of `choices` and shapes such as 4x3x361x540
  text,   // a list of `choices`, or else any text, taken whole; Miniapp::check validates it
};

inline const Choices<AxisKind> axis_kinds = {
    {"choice", AxisKind::choice}, {"bytes", AxisKind::bytes}, {"count", AxisKind::count},
    {"real", AxisKind::real},     {"shape", AxisKind::shape}, {"text", AxisKind::text}};

// A rule over a case is space-separated terms that must all hold. "key=a,b" holds if the key's
// value matches one of those globs; "key!=a,b" holds otherwise, also when the key is absent.
// Rules are text so that a reader of results can list a clause's cases without the miniapp.
bool rule_holds(std::string_view rule, const Case& c);

struct Axis {
  std::string name;  // the key; in the flag, '_' is '-'
  AxisKind kind = AxisKind::choice;
  std::string help = {};
  std::string defaults = {};  // as on the command line; empty: in a case only when asked for
  std::vector<std::string> choices = {};
  std::string only_if = {};  // a rule over earlier axes; where it fails, the axis is left out
  double min = 1, max = 9007199254740992.0;
  std::string bare_unit = "B";
  std::string implied = {};  // the value when the flag comes with none
};

// Combinations that mean nothing. They are dropped from the cross product.
struct Exclusion {
  std::string rule;    // "chunks=step grid!=*x*x*x*"
  std::string reason;  // "chunks=step needs a 4-D grid"
};

enum class Better { lower, higher };

struct Metric {
  std::string name;
  std::string unit;  // a base unit
  Better better = Better::higher;
};

template <class Named>
const Named* find_named(const std::vector<Named>& all, std::string_view name) {
  const auto found = std::ranges::find(all, name, &Named::name);
  return found == all.end() ? nullptr : &*found;
}

// What a run record declares: enough to judge a miniapp's results against a contract.
struct Schema {
  std::string name;
  std::vector<Axis> axes = {};  // the first varies slowest
  std::vector<Exclusion> exclusions = {};
  std::vector<std::string> observed = {};  // case keys that no flag sets: "link", "ranks"
  std::vector<std::string> subject = {};   // "host", "peer", "device"; rank numbers are not listed
  std::vector<Metric> metrics = {};

  const Axis* axis(std::string_view key) const { return find_named(axes, key); }
  const Metric* metric(std::string_view key) const { return find_named(metrics, key); }
  std::vector<std::string> axis_names() const { return each_of(axes, &Axis::name); }
  std::vector<std::string> keys() const {
    std::vector<std::string> all = axis_names();
    for (const auto& more : {observed, subject}) all.insert(all.end(), more.begin(), more.end());
    if (contains(subject, "path")) all.insert(all.end(), {"filesystem", "mount"});  // in `details`
    return all;
  }
  // A value or fields as a user would type them: "size=1MiB". A long text is shortened.
  std::string display(std::string_view key, const Value& value) const;
  std::string display(const Fields& fields) const {
    Fields shown;
    for (const auto& [key, value] : fields) shown.set(key, display(key, value));
    return shown.str();
  }
};

// The values asked for, by axis. An axis that is absent takes its defaults.
using Selection = std::map<std::string, std::vector<Value>>;

inline constexpr std::size_t most_axis_values = 10'000;
inline constexpr std::size_t most_cases = 100'000;
inline constexpr std::size_t most_samples = 10'000'000;

// Distinct values, in the order given. Throws SharedError.
std::vector<Value> parse_axis_values(const Axis& axis, std::string_view text);

// The cross product, less exclusions. Throws SharedError if nothing is left, if a selected axis
// applies to no case, or past `most_cases`.
std::vector<Case> expand_cases(const Schema& schema, const Selection& selection);

// An axis, and the field of a miniapp's typed case that takes its value.
template <class Experiment>
struct AxisField {
  // For a value that needs parsing.
  AxisField(std::function<void(Experiment&, const Value&)> parse, Axis declared)
      : store(std::move(parse)), axis(std::move(declared)) {}

  // For a number, or a text that is taken whole.
  template <class Field>
  AxisField(Field Experiment::*field, Axis declared) : axis(std::move(declared)) {
    store = [field](Experiment& experiment, const Value& value) {
      if constexpr (std::is_constructible_v<Field, double>) {
        experiment.*field = static_cast<Field>(value.number());
      } else {
        experiment.*field = value.text();
      }
    };
  }

  // For an enum, whose names become the axis's choices.
  template <class Field, class Enum>
  AxisField(Field Experiment::*field, const Choices<Enum>& choices, Axis declared)
      : axis(std::move(declared)) {
    axis.choices = names_of(choices);
    store = [field, choices](Experiment& experiment, const Value& value) {
      experiment.*field = choose(choices, value.text());
    };
  }

  std::function<void(Experiment&, const Value&)> store;
  Axis axis;
};

// A miniapp's axes, the slowest first. Its flags and its typed cases both come from here.
template <class Experiment>
using AxisTable = std::vector<AxisField<Experiment>>;

template <class Experiment>
std::vector<Axis> axes_of(const AxisTable<Experiment>& table) {
  return each_of(table, &AxisField<Experiment>::axis);
}

// Where the case lacks an axis, the field keeps its initial value.
template <class Experiment>
Experiment read_case(const AxisTable<Experiment>& table, const Case& c) {
  Experiment experiment;
  for (const auto& row : table) {
    if (const Value* value = c.find(row.axis.name)) row.store(experiment, *value);
  }
  return experiment;
}

}  // namespace shakedown
