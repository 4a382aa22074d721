#include "acceptance/signoff/judging/threads.hpp"

#include <fmt/format.h>

namespace shakedown::signoff {

std::uint64_t threads_of(const Exhibit& e) {
  const bool on_cpu = e.parameters->has("threads") && !e.subject->has("device_id");
  return on_cpu ? e.parameters->count("threads") : 0;
}

Teams::Teams(const Exhibits& exhibits) {
  for (const Exhibit& e : exhibits) {
    const std::uint64_t threads = threads_of(e);
    if (threads == 0 || e.set_aside || !run_of(e).states_load) continue;
    Group& group = by_tasks_[run_of(e).tasks];
    group.hosts.insert(e.hosts->begin(), e.hosts->end());
    group.users[threads].insert(e.hosts->begin(), e.hosts->end());
  }
}

std::uint64_t Teams::compared_as(const Exhibit& e) const {
  const std::uint64_t own = threads_of(e);
  const auto found = by_tasks_.find(run_of(e).tasks);
  if (own == 0 || run_of(e).sets_threads || found == by_tasks_.end()) return own;
  std::uint64_t common = 0;
  for (const auto& [threads, users] : found->second.users) {
    if (users.size() < found->second.hosts.size()) continue;
    if (threads == own) return own;
    common = threads;
  }
  return common;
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

std::string Threads::debt_in(const Exhibits& evidence) const {
  return first_of(
      {fell_out(evidence), clause_.relative() ? Teams(evidence).odd_one(campaign_.hosts) : ""});
}

void Threads::note(const std::vector<const Reading*>& readings) {
  last_fits_.clear();
  std::vector<Term> terms = clause_.terms;
  std::erase_if(terms, [](const Term& term) { return term.key != "threads"; });
  if (terms.empty()) return;
  for (const Reading* reading : readings) {
    const Run& run = campaign_.runs[reading->run];
    const Value* threads = app_.series[reading->stated_series].parameters.find("threads");
    if (threads == nullptr || reading->set_aside || !run.states_load || run.hosts.empty()) continue;
    const bool fits =
        std::ranges::all_of(terms, [&](const Term& term) { return term.holds(*threads); });
    auto& last = last_fits_.try_emplace({run.hosts[0], run.tasks}, run.launch, fits).first->second;
    if (run.launch > last.first) last = {run.launch, fits};
    if (run.launch == last.first && !fits) last.second = false;
  }
}

// A term on threads would pass over the very launches in which a node had lost cores. If all hosts
// went on to another number, that was for another clause.
std::string Threads::fell_out(const Exhibits& evidence) const {
  if (last_fits_.empty()) return {};
  std::set<Id> in, out;
  for (const Exhibit& e : evidence) {
    const auto last = last_fits_.find({e.hosts->front(), run_of(e).tasks});
    if (last != last_fits_.end()) (last->second.second ? in : out).insert(e.hosts->front());
  }
  if (in.empty() || out.empty()) return {};
  return fmt::format(
      "{} no longer had the clause's threads in the last launch; restore the cores, and run again",
      campaign_.hosts.list(out, 4));
}

}  // namespace shakedown::signoff
