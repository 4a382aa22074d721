#pragma once

#include <string>
#include <vector>

#include "common/contract/hosts.hpp"

namespace shakedown::signoff {

// The hosts that should have been tested.
class Roster {
 public:
  Roster() = default;
  // Each entry is a name, or NODE=HOSTNAME.
  explicit Roster(const std::vector<std::string>& entries);

  const std::vector<std::string>& names() const { return names_; }
  // What a host calls itself, where that is known; otherwise its name.
  const std::string& own_name(std::size_t host) const { return own_names_[host]; }
  // The host that the results mean by this name, if it is one of these.
  std::optional<Id> find(const std::string& recorded) const { return index_.find(recorded); }

  std::vector<std::string> doubts;  // signs that a host is missing from it

 private:
  std::vector<std::string> names_, own_names_;
  Hosts index_;
};

// From the value of --hosts: a file, or else a hostlist. Throws SharedError.
Roster read_roster(const std::string& list_or_file, const std::string& flag = "--hosts");

}  // namespace shakedown::signoff
