#include "acceptance/signoff/campaign/roster.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/contract/sheet.hpp"
#include "common/run/host.hpp"

namespace shakedown::signoff {
namespace {

using Strings = std::vector<std::string>;

constexpr std::size_t most_file_bytes = 50'000'000;

bool is_number(const std::string& text) {
  return !text.empty() && text.size() <= 18 &&
         text.find_first_not_of("0123456789") == std::string::npos;
}

}  // namespace

Strings parse_host_file(std::string_view bytes, const std::string& file_name) {
  Strings names;
  std::size_t number = 0;
  for (const std::string& line : split(decode_text(bytes, file_name), '\n')) {
    ++number;
    try {
      for (const std::string& word : hostlist_words(line.substr(0, line.find('#')))) {
        if (glob_matches("*slots=*", word)) continue;
        if (const Strings sides = split(word, '=');
            sides.size() == 2 && std::all_of(sides.begin(), sides.end(), is_host_name)) {
          names.push_back(word);
          continue;
        }
        const std::size_t colon = word.find(':');
        const bool slots = colon != std::string::npos && is_number(word.substr(colon + 1));
        const Strings more = expand_hostlist(slots ? word.substr(0, colon) : word);
        check_host_count(names.size() + more.size());
        names.insert(names.end(), more.begin(), more.end());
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
  for (std::size_t host = 0; host < own_names_.size(); ++host) index_.add(own_names_[host], host);
}

const std::string& Roster::spelling(const std::string& recorded) const {
  const std::optional<std::size_t> host = index_.find(recorded);
  return host ? names_[*host] : recorded;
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
