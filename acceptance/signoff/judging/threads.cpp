#include "acceptance/signoff/judging/threads.hpp"

#include <fmt/format.h>

#include <utility>

namespace shakedown::signoff {

std::uint64_t threads_of(const Exhibit& e) {
  const bool on_cpu = e.parameters->has("threads") && !e.subject->has("device_id");
  return on_cpu ? e.parameters->count("threads") : 0;
}

Teams::Teams(const Exhibits& exhibits) {
  std::tuple<const Fields*, const Case*, int> last;  // A subject's launches follow each other.
  for (const Exhibit& e : exhibits) {
    if (e.set_aside || !run_of(e).states_load) continue;
    const std::tuple own(e.subject, e.parameters, run_of(e).tasks);
    const std::uint64_t threads = std::exchange(last, own) == own ? 0 : threads_of(e);
    if (threads == 0) continue;
    Group& group = by_tasks_[run_of(e).tasks];
    group.hosts.insert(e.hosts->begin(), e.hosts->end());
    group.users[threads].insert(e.hosts->begin(), e.hosts->end());
  }
}

std::uint64_t Teams::compared_as(const Exhibit& e) const {
  const std::uint64_t own = threads_of(e);
  const auto found = by_tasks_.find(run_of(e).tasks);
  if (own == 0 || run_of(e).threads_set > 0 || found == by_tasks_.end()) return own;
  std::uint64_t common = 0;
  for (const auto& [threads, users] : found->second.users) {
    if (users.size() < found->second.hosts.size()) continue;
    if (threads == own) return own;
    common = threads;
  }
  return common > 0 ? std::max(own, common) : 0;  // More than all had is no loss.
}

std::string Teams::odd_one(const Hosts& hosts) const {
  for (const auto& [tasks, group] : by_tasks_) {
    std::optional<std::uint64_t> rarest;
    for (const auto& [threads, users] : group.users) {
      if (users.size() < (rarest ? group.users.at(*rarest) : group.hosts).size()) rarest = threads;
    }
    if (!rarest) continue;
    return fmt::format(
        "only {} ran on {}; restore any lost cores and replace those runs, or give each kind of "
        "node a clause with host=",
        hosts.list(group.users.at(*rarest), 4), counted(*rarest, "thread"));
  }
  return {};
}

}  // namespace shakedown::signoff
