#include "acceptance/signoff/campaign/roster.hpp"

#include <filesystem>
#include <map>

#include "acceptance/signoff/campaign/host_file.hpp"
#include "common/base/text.hpp"
#include "common/run/host.hpp"

namespace shakedown::signoff {
namespace {

using Strings = std::vector<std::string>;

constexpr std::size_t most_file_bytes = 50'000'000;

// A name typed twice may stand for another. MPI's host files repeat them all.
Strings odd_repeats(const Strings& entries) {
  std::map<std::string, std::size_t> times;
  for (const std::string& entry : entries) {
    if (!contains(entry, '=')) ++times[lower(entry)];
  }
  Strings repeated;
  for (const auto& [name, count] : times) {
    if (count > 1) repeated.push_back(name);
  }
  return 2 * repeated.size() <= times.size() ? repeated : Strings();
}

// As n3.n4 does, where a point was typed for a comma.
Strings with_host_for_domain(Strings entries) {
  const auto stem_of = [](const std::string& name) {
    return lower(name.substr(0, name.find_last_not_of("0123456789") + 1));
  };
  std::erase_if(entries, [&](const std::string& entry) {
    const Strings parts = split(entry, '.');
    return parts.size() < 2 || stem_of(parts[0]).empty() ||
           stem_of(parts[0]) != stem_of(parts[1]) || stem_of(parts[1]).size() == parts[1].size();
  });
  return entries;
}

}  // namespace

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
  for (Id host = 0; host < own_names_.size(); ++host) index_.add(own_names_[host], host);
}

Roster read_roster(const std::string& list_or_file, const std::string& flag) {
  try {
    std::error_code ignored;
    const bool file =
        contains(list_or_file, '/') || std::filesystem::is_regular_file(list_or_file, ignored);
    const std::string bytes = file ? read_file(list_or_file, most_file_bytes) : "";
    const Strings entries =
        file ? parse_host_file(bytes, list_or_file) : expand_hostlist(list_or_file);
    Roster roster(entries);
    const auto doubt = [&](const std::string& what, const Strings& names) {
      if (!names.empty()) roster.doubts.push_back(what + printable(first_few(names, 4)));
    };
    doubt("in " + flag + ", these look like hosts, and are not owed: ",
          hosts_passed_over(bytes, list_or_file, entries));
    doubt("in " + flag + ", these are listed twice; check that none stands for another: ",
          odd_repeats(entries));
    doubt("in " + flag + ", these are each read as one host and its domain: ",
          with_host_for_domain(entries));
    if (std::filesystem::is_directory(list_or_file, ignored))
      doubt(flag + " names a folder; if the shell expanded a list, quote it: ", {list_or_file});
    if (roster.names().empty()) throw SharedError(in_quotes(list_or_file) + " names no host");
    return roster;
  } catch (const SharedError& error) {
    throw SharedError(flag + ": " + error.what());
  }
}

}  // namespace shakedown::signoff
