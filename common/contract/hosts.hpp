#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

// Hosts as people and Slurm name them.
namespace shakedown {

// Throws SharedError past a million.
void check_host_count(std::size_t hosts);
// Whether Slurm and a shell both take this for one name, and nothing more.
bool is_host_name(std::string_view name);
// "n01" for "n01.example.org"
std::string without_domain(const std::string& name);

// Splits at commas, semicolons, quotes and spaces that are outside brackets.
std::vector<std::string> hostlist_words(std::string_view list);
// Slurm's notation: "n[01-03,07],gpu[1-2]x[0-1]". Throws SharedError.
std::vector<std::string> expand_hostlist(std::string_view list);

// A host's identity. Two names are one host if they differ only in letter case, or in that only
// one has a domain; a name without one finds nothing if it fits several.
class HostIndex {
 public:
  void add(const std::string& name, std::size_t host);
  std::optional<std::size_t> find(const std::string& name) const;

 private:
  std::unordered_map<std::string, std::size_t> by_name_;
  std::unordered_multimap<std::string, std::size_t> by_short_name_;
};

}  // namespace shakedown
