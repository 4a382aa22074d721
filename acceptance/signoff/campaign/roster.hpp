#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/contract/hosts.hpp"

namespace shakedown::signoff {

// Hostlists on any number of lines, less comments and an MPI host file's slot counts.
// A word NODE=HOSTNAME, for a node that calls itself otherwise than Slurm does, is kept whole.
std::vector<std::string> parse_host_file(std::string_view bytes, const std::string& file_name);

// The hosts that should have been tested.
class Roster {
 public:
  Roster() = default;
  // Each entry is a name, or NODE=HOSTNAME.
  explicit Roster(const std::vector<std::string>& entries);

  const std::vector<std::string>& names() const { return names_; }
  // What a host calls itself, where that is known; otherwise its name.
  const std::string& own_name(std::size_t host) const { return own_names_[host]; }
  // Our spelling of a name in the results, which may differ in letter case, or in that only one of
  // the two has a domain. Any other name comes back as it is.
  const std::string& spelling(const std::string& recorded) const;

 private:
  std::vector<std::string> names_, own_names_;
  HostIndex index_;
};

// From the value of --hosts: a file, or else a hostlist. Throws SharedError.
Roster read_roster(const std::string& list_or_file);

}  // namespace shakedown::signoff
