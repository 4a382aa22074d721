#pragma once

#include <optional>
#include <set>
#include <unordered_map>

#include "common/base/fields.hpp"

// Hosts as people and Slurm name them.
namespace shakedown {

// Throws SharedError past a million.
void check_host_count(std::size_t hosts);
// Whether Slurm and a shell both take this for one name, and nothing more.
bool is_host_name(std::string_view name);
// "n01" for "n01.example.org"
inline std::string without_domain(const std::string& name) {
  return name.substr(0, name.find('.'));
}

// Splits at commas, semicolons, quotes and spaces that are outside brackets.
std::vector<std::string> hostlist_words(std::string_view list);
// Slurm's notation: "n[01-03,07],gpu[1-2]x[0-1]". Throws SharedError.
std::vector<std::string> expand_hostlist(std::string_view list);

using Id = std::uint32_t;

// Hosts by number, and by each way to spell them. Two names are one host if they differ only in
// letter case, or in that only one has a domain; a name without one finds nothing if it fits
// several.
class Hosts {
 public:
  std::vector<std::string> names;  // by number
  Id members = 0;                  // those numbered from here on are strangers to the machine

  // A host that is new must have the next number, and keeps this spelling as its name.
  void add(const std::string& spelling, Id host);
  // Notes the switches that the subject of a pair gives for its `ends`.
  void place(const Fields& subject, const std::vector<Id>& ends);
  std::optional<Id> find(const std::string& name) const;
  // By hostlists and globs. Names and globs that fit no member go to `absent`.
  std::set<Id> select(const std::string& patterns, std::vector<std::string>& absent) const;
  // The same for patterns of switches. A host that was never placed may be on any.
  std::set<Id> select_on(const std::string& patterns, std::vector<std::string>& absent) const;
  // "n01, n02, and 7 more"
  std::string list(const std::set<Id>& some, std::size_t most) const {
    return first_few(each_of(some, [&](Id host) { return names[host]; }), most);
  }

 private:
  std::unordered_map<std::string, Id> by_name_;
  std::unordered_multimap<std::string, Id> by_short_name_;
  std::unordered_map<Id, std::string> switch_of_;
};

}  // namespace shakedown
