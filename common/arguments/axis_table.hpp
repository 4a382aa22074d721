#pragma once

#include <functional>
#include <type_traits>
#include <vector>

#include "common/arguments/axis.hpp"
#include "common/base/choices.hpp"

namespace shakedown {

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
  std::vector<Axis> axes;
  for (const auto& row : table) axes.push_back(row.axis);
  return axes;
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
