#include "common/arguments/axis.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "common/arguments/units.hpp"

namespace shakedown {
namespace {

constexpr std::size_t longest_shown = 48;

std::string display_value(const Axis& axis, const Value& value) {
  if (!value.is_number()) return shortened(value.text(), longest_shown);
  if (!(value.number() >= 0 && value.number() < 1e19)) return value.text();
  const auto whole = static_cast<std::uint64_t>(value.number());
  if (axis.kind == AxisKind::bytes) return format_bytes(whole);
  return axis.kind == AxisKind::count ? format_count(whole) : value.text();
}

double parse_number(const Axis& axis, const std::string& text) {
  if (glob_matches("0[0-9]*", text)) {
    throw SharedError(in_quotes(text) +
                      " starts with 0; a comma separates values, so write 1000, "
                      "not 1,000");
  }
  if (axis.kind == AxisKind::real) return parse_real(text);
  return static_cast<double>(axis.kind == AxisKind::bytes ? parse_bytes(text, axis.bare_unit)
                                                          : parse_count(text));
}

std::vector<double> parse_range(const Axis& axis, const std::string& text) {
  const std::vector<std::string> parts = split(text, ':');
  if (parts.size() > 3) throw SharedError(in_quotes(text) + " is not FIRST:LAST[:STEP]");
  const double first = parse_number(axis, parts[0]);
  const double last = parts.size() > 1 ? parse_number(axis, parts[1]) : first;
  if (first < axis.min || last > axis.max) {
    throw SharedError(fmt::format("{} is outside the limits, {} to {}", in_quotes(text),
                                  display_value(axis, axis.min), display_value(axis, axis.max)));
  }
  if (last < first) throw SharedError(in_quotes(text) + " ends before it starts");

  std::vector<double> values;
  if (parts.size() < 3) {
    for (double value = first; value <= last;) {
      values.push_back(value);
      value = value > 0 ? 2 * value : parse_number(axis, "1");
    }
    return values;
  }
  const double step = parse_number(axis, parts[2]);
  if (step <= 0) throw SharedError(in_quotes(text) + " needs a step above 0");
  const bool real = axis.kind == AxisKind::real;
  const double steps = std::floor((last - first) / step + (real ? 1e-9 : 0));
  if (steps >= most_axis_values)
    throw SharedError(fmt::format("{} has more than {} values", in_quotes(text), most_axis_values));
  for (int i = 0; i <= steps; ++i) {
    // Rounded so that 0.1 + 2 * 0.1 is the 0.3 of a contract.
    const double value = first + i * step;
    values.push_back(real ? parse_real(fmt::format("{:.12g}", value)) : value);
  }
  return values;
}

const std::string* find_choice(const Axis& axis, const std::string& text) {
  const auto found = std::ranges::find(axis.choices, lower(text), lower);
  return found == axis.choices.end() ? nullptr : &*found;
}

std::vector<Value> parse_item(const Axis& axis, const std::string& item) {
  if (const std::string* choice = find_choice(axis, item)) return {*choice};
  const bool shape = axis.kind == AxisKind::shape;
  if (shape && (axis.choices.empty() || glob_matches("[0-9]*", item)))
    return {format_shape(parse_shape(item))};
  if (shape || axis.kind == AxisKind::choice) {
    throw SharedError(fmt::format("{} is not one of {}{}", in_quotes(item),
                                  join(axis.choices, ", "), shape ? ", or a shape" : ""));
  }
  const std::vector<double> numbers = parse_range(axis, item);
  return {numbers.begin(), numbers.end()};
}

// Extends every case by one axis.
std::vector<Case> extend(const std::vector<Case>& cases, const Axis& axis,
                         const std::vector<Value>& values) {
  std::vector<Case> longer;
  for (const Case& c : cases) {
    if (!rule_holds(axis.only_if, c)) {
      longer.push_back(c);
      continue;
    }
    for (const Value& value : values) longer.emplace_back(c).set(axis.name, value);
    if (longer.size() > most_cases)
      throw SharedError(fmt::format("that is more than {} cases; ask for fewer", most_cases));
  }
  return longer;
}

}  // namespace

bool rule_holds(std::string_view rule, const Case& c) {
  if (rule.empty()) return true;
  for (const std::string& term : split(rule, ' ')) {
    const std::size_t equals = term.find('=');
    if (equals == 0 || equals == std::string::npos)
      throw SharedError(in_quotes(rule) + " is not a rule");
    const bool negated = term[equals - 1] == '!';
    const Value* value = c.find(term.substr(0, negated ? equals - 1 : equals));
    const auto fits = [&](const auto& glob) { return value && glob_matches(glob, value->text()); };
    if (std::ranges::any_of(split(term.substr(equals + 1), ','), fits) == negated) return false;
  }
  return true;
}

std::string Schema::display(std::string_view key, const Value& value) const {
  const Axis* declared = axis(key);
  return declared != nullptr ? display_value(*declared, value) : value.text();
}

std::vector<Value> parse_axis_values(const Axis& axis, std::string_view text) {
  if (trim(text).empty()) throw SharedError("the value is empty");
  const std::vector<std::string> items = split(text, ',');
  if (axis.kind == AxisKind::text) {
    for (const std::string& item : items) {
      if (find_choice(axis, item) == nullptr) return {trim(text)};
    }
  }
  std::vector<Value> values;
  std::set<std::string> seen;
  std::size_t listed = 0;
  for (const std::string& item : items) {
    for (Value& value : parse_item(axis, item)) {
      if (++listed > most_axis_values)
        throw SharedError(fmt::format("there are more than {} values", most_axis_values));
      if (seen.insert(value.text()).second) values.push_back(std::move(value));
    }
  }
  return values;
}

std::vector<Case> expand_cases(const Schema& schema, const Selection& selection) {
  std::vector<Case> cases(1);
  for (const Axis& axis : schema.axes) {
    if (const auto given = selection.find(axis.name); given != selection.end()) {
      cases = extend(cases, axis, given->second);
    } else if (!axis.defaults.empty()) {
      cases = extend(cases, axis, parse_axis_values(axis, axis.defaults));
    }
  }
  for (const Exclusion& exclusion : schema.exclusions) {
    std::erase_if(cases, [&](const Case& c) { return rule_holds(exclusion.rule, c); });
    if (cases.empty()) throw SharedError("no case is left: " + exclusion.reason);
  }
  for (const Axis& axis : schema.axes) {
    const auto applies = [&](const Case& c) { return c.has(axis.name); };
    if (selection.contains(axis.name) && std::none_of(cases.begin(), cases.end(), applies))
      throw SharedError(fmt::format("{} applies only where {}", axis.name, axis.only_if));
  }
  return cases;
}

}  // namespace shakedown
