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

// One of these serves one clause.
class Threads {
 public:
  Threads(const Campaign& campaign, const App& app, const Clause& clause)
      : campaign_(campaign), app_(app), clause_(clause) {}

  // All the results with a case's axes, before it is heard.
  void note(const std::vector<const Reading*>& readings);
  std::string debt_in(const Exhibits& evidence) const;

 private:
  std::string fell_out(const Exhibits& evidence) const;

  const Campaign& campaign_;
  const App& app_;
  const Clause& clause_;
  // By host and its number of tasks: its last launch, and whether that met the terms on threads.
  std::map<std::pair<Id, int>, std::pair<Id, bool>> last_fits_;
};

}  // namespace shakedown::signoff
