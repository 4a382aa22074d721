#pragma once

#include <algorithm>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

// Text for people, and the error that carries it.
namespace shakedown {

// A problem that every rank has found alike, such as a bad flag: one rank prints it and all end
// in step. Any other exception is one rank's alone, and aborts the job.
struct SharedError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Calls `action`, and puts `place` before any SharedError: "--size: " or "c.csv, line 3: ".
template <class Action>
auto within(const std::string& place, Action action) try {
  return action();
} catch (const SharedError& error) {
  throw SharedError(place + ": " + error.what());
}

std::string trim(std::string_view text);
std::string lower(std::string_view text);
// Each part is trimmed; empty parts are kept.
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
// Not empty, and only 0 to 9.
bool is_digits(std::string_view text);
// Shell-style: *, ? and [a-z].
bool glob_matches(const std::string& pattern, const std::string& text);

// For a terminal: control characters become '?', so that a name cannot forge a line.
std::string printable(std::string_view text, std::string_view kept = "");
// A user's word inside a message: in quotes, printable, and cut short if it is long.
std::string in_quotes(std::string_view text);
// The shortest that reads back as the same number.
std::string number_text(double number);
// "1 rank", "2 launches"
std::string counted(std::size_t count, std::string_view noun);
// "a, b, and 3 more"
std::string first_few(std::vector<std::string> items, std::size_t most);
// Both ends of a text that is longer than `most`, around "...".
std::string shortened(std::string_view text, std::size_t most);
// Columns on a terminal, taken as the number of UTF-8 characters.
std::size_t display_width(std::string_view text);
inline constexpr std::size_t terminal_width = 100;
// Folds at spaces, indents the continuations, and ends with a newline. The text is made printable.
std::string wrap(std::string_view text, std::size_t indent = 2, std::size_t width = terminal_width);

template <class Range, class Item>
bool contains(const Range& range, const Item& item) {
  return std::find(range.begin(), range.end(), item) != range.end();
}

template <class Item>
void add_once(std::vector<Item>& items, const Item& item) {
  if (!contains(items, item)) items.push_back(item);
}

// What a member or a function gives for each item: each_of(axes, &Axis::name).
template <class Range, class Part>
auto each_of(const Range& items, Part part) {
  std::vector<std::decay_t<decltype(std::invoke(part, *items.begin()))>> parts;
  parts.reserve(items.size());
  for (const auto& item : items) parts.push_back(std::invoke(part, item));
  return parts;
}

// An enum's values, as flags, contracts and result files spell them.
template <class Enum>
using Choices = std::vector<std::pair<std::string, Enum>>;

template <class Enum>
std::vector<std::string> names_of(const Choices<Enum>& choices) {
  return each_of(choices, &std::pair<std::string, Enum>::first);
}

template <class Enum>
std::string name_of(const Choices<Enum>& choices, Enum value) {
  return std::ranges::find(choices, value, &std::pair<std::string, Enum>::second)->first;
}

// Throws SharedError, with the names that would be valid.
template <class Enum>
Enum choose(const Choices<Enum>& choices, std::string_view name) {
  const auto found = std::ranges::find(choices, name, &std::pair<std::string, Enum>::first);
  if (found != choices.end()) return found->second;
  throw SharedError(in_quotes(name) + " is not one of " + join(names_of(choices), ", "));
}

}  // namespace shakedown
