#pragma once

#include "acceptance/signoff/campaign/campaign.hpp"

// A node may run on other threads than its peers by choice, or because it has lost cores.
namespace shakedown::signoff {

// 0 unless they are a CPU's.
std::uint64_t threads_of(const Exhibit& e);

// Which hosts ran on how many threads, in one case.
class Teams {
 public:
  explicit Teams(const Exhibits& exhibits);

  // Its own threads if they were chosen: the launch set them, or all hosts had them. Otherwise it
  // took the cores that it found, and is compared with what the others found.
  std::uint64_t compared_as(const Exhibit& e) const;
  // Empty if every host ran on every number of them.
  std::string odd_one(const Hosts& hosts) const;

 private:
  struct Group {
    std::set<Id> hosts;
    std::map<std::uint64_t, std::set<Id>> users;  // by threads
  };
  std::map<int, Group> by_tasks_;
};

}  // namespace shakedown::signoff
