#include "acceptance/signoff/judging/cores.hpp"

#include <fmt/format.h>

#include "acceptance/signoff/campaign/crowding.hpp"
#include "acceptance/signoff/judging/former_misses.hpp"

namespace shakedown::signoff {
namespace {

// The CPUs that each host's runs had, in all.
class Usage {
 public:
  void add(const Run& run) {
    if (run.cpu_list.empty() || run.hosts.size() != 1) return;
    if (lists_.emplace(run.hosts.front(), run.cpu_list).second)
      by_host[run.hosts.front()].merge(cpus_of(run));
  }

  std::map<Id, Cpus> by_host;

 private:
  std::set<std::pair<Id, std::string>> lists_;
};

}  // namespace

Exhibits failed_on_other_cpus(const Clause& clause, const Exhibits& evidence,
                              const Exhibits& set_aside) {
  std::map<Id, Usage> launches;
  for (const Exhibit& e : set_aside) launches[e.run->launch].add(run_of(e));
  std::erase_if(launches, [](const auto& launch) { return launch.second.by_host.empty(); });
  if (launches.empty()) return {};
  Usage now;
  for (const Exhibit& e : evidence) now.add(run_of(e));
  const Misses misses = former_misses(clause, evidence, set_aside);
  Exhibits owed;
  for (const Exhibit& e : set_aside) {
    if (run_of(e).cpu_list.empty() || e.hosts->size() != 1 || !misses.contains(vote_of(e)))
      continue;
    const Cpus& since = now.by_host[e.hosts->front()];
    if (since.size() >= launches[e.run->launch].by_host[e.hosts->front()].size() &&
        !std::ranges::includes(since, cpus_of(run_of(e))))
      owed.push_back(e);
  }
  return owed;
}

std::string too_few_cpus(const Campaign& campaign) {
  std::set<Id> all, cramped;
  for (const Run& run : campaign.runs) {
    if (run.outdated || run.cpu_list.empty() || run.hosts.size() != 1) continue;
    all.insert(run.hosts.front());
    if (cpus_of(run).size() < run.threads_set) cramped.insert(run.hosts.front());
  }
  if (cramped.empty() || cramped == all) return {};
  return fmt::format("only {} had fewer CPUs than threads; check that no core has gone",
                     campaign.hosts.list(cramped, 4));
}

std::string odd_cpus(const Campaign& campaign) {
  Usage usage;
  for (const Run& run : campaign.runs) {
    if (!run.outdated) usage.add(run);
  }
  std::map<Cpus, std::size_t> users;
  for (const auto& [host, cpus] : usage.by_host) ++users[cpus];
  const auto usual = std::ranges::max_element(users, {}, &decltype(users)::value_type::second);
  if (usual == users.end() || 2 * usual->second <= usage.by_host.size()) return {};
  std::set<Id> odd;
  for (const auto& [host, cpus] : usage.by_host) {
    if (cpus.size() == usual->first.size() && cpus != usual->first) odd.insert(host);
  }
  if (odd.empty()) return {};
  return fmt::format("{} ran on other CPUs than most hosts; check that no socket went untested",
                     campaign.hosts.list(odd, 4));
}

}  // namespace shakedown::signoff
