#pragma once

#include <optional>
#include <string>

#include "common/arguments/axis.hpp"

// How a miniapp's declarations may grow from one version to the next. docs/results.md has the rule.
namespace shakedown::signoff {

// What the miniapp did before it had the axis. Empty if the axis has no default, or several.
std::optional<Value> sole_default(const Axis& axis);

// How much is declared. Of two versions that do not conflict, the newer declares no less.
std::size_t breadth(const Schema& schema);

// Empty only if `newer` gives every clause that `older` understands the same cases and meaning.
std::string conflict_between(const Schema& older, const Schema& newer);

// The axes, then the observed keys, then any others.
Case in_declared_order(const Case& parameters, const Schema& schema);

// A case of `older`'s as `newer` would have written it. Throws SharedError if it has a value for
// an axis that only `newer` declares.
Case upgraded(Case parameters, const Schema& older, const Schema& newer);

}  // namespace shakedown::signoff
