#include "acceptance/signoff/campaign/hostlist.hpp"

#include <fmt/core.h>

#include <cctype>
#include <filesystem>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/contract/sheet.hpp"
#include "common/run/host.hpp"

namespace shakedown::signoff {
namespace {

using Strings = std::vector<std::string>;

constexpr std::size_t longest_name = 253;
constexpr std::size_t most_file_bytes = 50'000'000;

void check_count(std::uint64_t hosts) {
  if (hosts > most_hosts) throw SharedError(fmt::format("that is more than {} hosts", most_hosts));
}

bool is_number(const std::string& text) {
  return !text.empty() && text.size() <= 18 &&
         text.find_first_not_of("0123456789") == std::string::npos;
}

// What is between a pair of brackets.
Strings expand_ranges(std::string_view ranges) {
  Strings numbers;
  for (const std::string& range : split(ranges, ',')) {
    const Strings ends = split(range, '-');
    if (ends.size() > 2 || !is_number(ends.front()) || !is_number(ends.back())) {
      throw SharedError(in_quotes(range) + " is not a number, or a range such as 01-16");
    }
    const std::uint64_t first = std::stoull(ends.front()), last = std::stoull(ends.back());
    if (last < first) throw SharedError(in_quotes(range) + " ends before it starts");
    check_count(numbers.size() + (last - first + 1));
    for (std::uint64_t number = first; number <= last; ++number) {
      numbers.push_back(fmt::format("{:0{}}", number, ends.front().size()));
    }
  }
  return numbers;
}

Strings expand_word(std::string_view word) {
  const SharedError not_a_name(in_quotes(word) + " is not a host name, or a list like n[01-16]");
  Strings names = {""};
  while (!word.empty()) {
    const bool bracket = word[0] == '[';
    const std::size_t end = word.find(bracket ? ']' : '[');
    if (bracket && end == std::string_view::npos) throw SharedError(not_a_name);
    const Strings endings = bracket ? expand_ranges(word.substr(1, end - 1))
                                    : Strings{std::string(word.substr(0, end))};
    word.remove_prefix(bracket ? end + 1 : std::min(end, word.size()));
    check_count(names.size() * endings.size());
    if (!is_host_name(names.back() + endings.back())) throw SharedError(not_a_name);
    Strings longer;
    for (const std::string& name : names) {
      for (const std::string& ending : endings) longer.push_back(name + ending);
    }
    names = std::move(longer);
  }
  return names;
}

// Splits at separators that are outside brackets.
Strings words_of(std::string_view text) {
  Strings words = {""};
  bool inside = false;
  for (const char c : text) {
    inside = c == '[' || (inside && c != ']');
    if (inside || !contains(std::string_view(",;\"' \t\n"), c)) {
      words.back() += c;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

void append_expansion(Strings& names, std::string_view word) {
  const Strings more = expand_word(word);
  check_count(names.size() + more.size());
  names.insert(names.end(), more.begin(), more.end());
}

}  // namespace

bool is_host_name(std::string_view name) {
  const auto allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.';
  };
  return !name.empty() && name.size() <= longest_name && name[0] != '-' &&
         std::all_of(name.begin(), name.end(), allowed);
}

std::string without_domain(const std::string& name) { return name.substr(0, name.find('.')); }

Strings expand_hostlist(std::string_view list) {
  Strings names;
  for (const std::string& word : words_of(list)) append_expansion(names, word);
  return names;
}

Strings parse_host_file(std::string_view bytes, const std::string& file_name) {
  Strings names;
  std::size_t number = 0;
  for (const std::string& line : split(decode_text(bytes, file_name), '\n')) {
    ++number;
    try {
      for (const std::string& word : words_of(line.substr(0, line.find('#')))) {
        if (glob_matches("*slots=*", word)) continue;
        if (const Strings sides = split(word, '=');
            sides.size() == 2 && std::all_of(sides.begin(), sides.end(), is_host_name)) {
          names.push_back(word);
          continue;
        }
        const std::size_t colon = word.find(':');
        const bool slots = colon != std::string::npos && is_number(word.substr(colon + 1));
        append_expansion(names, slots ? word.substr(0, colon) : word);
      }
    } catch (const SharedError& error) {
      throw SharedError(fmt::format("{}, line {}: {}", file_name, number, error.what()));
    }
  }
  return names;
}

Roster::Roster(const Strings& entries) {
  std::unordered_map<std::string, std::size_t> positions;
  for (const std::string& entry : entries) {
    const Strings sides = split(entry, '=');
    const auto [found, fresh] = positions.emplace(lower(sides.front()), names_.size());
    if (fresh) {
      names_.push_back(sides.front());
      own_names_.push_back(sides.front());
    }
    if (sides.size() > 1) own_names_[found->second] = sides.back();
  }
  for (std::size_t host = 0; host < own_names_.size(); ++host) {
    by_name_.emplace(lower(own_names_[host]), host);
    by_short_name_.emplace(without_domain(lower(own_names_[host])), host);
  }
}

const std::string& Roster::spelling(const std::string& recorded) const {
  const std::string name = lower(recorded);
  for (const std::string& key : {name, without_domain(name)}) {
    if (const auto found = by_name_.find(key); found != by_name_.end())
      return names_[found->second];
  }
  return by_short_name_.count(name) == 1 ? names_[by_short_name_.find(name)->second] : recorded;
}

Roster read_roster(const std::string& list_or_file) {
  try {
    std::error_code ignored;
    const bool file =
        contains(list_or_file, '/') || std::filesystem::is_regular_file(list_or_file, ignored);
    Roster roster(file ? parse_host_file(read_file(list_or_file, most_file_bytes), list_or_file)
                       : expand_hostlist(list_or_file));
    if (roster.names().empty()) throw SharedError(in_quotes(list_or_file) + " names no host");
    return roster;
  } catch (const SharedError& error) {
    throw SharedError(std::string("--hosts: ") + error.what());
  }
}

}  // namespace shakedown::signoff
