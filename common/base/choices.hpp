#pragma once

#include <string>
#include <utility>
#include <vector>

#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace shakedown {

// An enum's values, as flags, contracts and result files spell them.
template <class Enum>
using Choices = std::vector<std::pair<std::string, Enum>>;

template <class Enum>
std::vector<std::string> names_of(const Choices<Enum>& choices) {
  std::vector<std::string> names;
  for (const auto& choice : choices) names.push_back(choice.first);
  return names;
}

template <class Enum>
std::string name_of(const Choices<Enum>& choices, Enum value) {
  const auto is_it = [&](const auto& choice) { return choice.second == value; };
  return std::find_if(choices.begin(), choices.end(), is_it)->first;
}

// Throws SharedError, with the names that would be valid.
template <class Enum>
Enum choose(const Choices<Enum>& choices, std::string_view name) {
  for (const auto& choice : choices) {
    if (choice.first == name) return choice.second;
  }
  throw SharedError(in_quotes(name) + " is not one of " + join(names_of(choices), ", "));
}

}  // namespace shakedown
